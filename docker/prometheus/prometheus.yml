global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: antiphon
    authorization:
      # Beside this file, holding ANTIPHON_API_KEY. Leave it empty for a server that has no key;
      # such a server answers on loopback only, so Prometheus must share its network.
      credentials_file: api_key
    static_configs:
      - targets: ["127.0.0.1:8000"]
