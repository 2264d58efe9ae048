apiVersion: 1
providers:
  - name: antiphon
    type: file
    options:
      path: $GF_PATHS_PROVISIONING/dashboards
