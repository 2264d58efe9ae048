# One machine: the server with its own models, monitoring, an MQTT broker and a TURN server.
name: antiphon

services:
  antiphon:
    extends: { file: services.yml, service: gateway }
    environment:
      ANTIPHON_MQTT: mqtt://antiphon@127.0.0.1
      ANTIPHON_MQTT_PASSWORD: ${MQTT_PASSWORD:?run docker/make-env}
      ANTIPHON_ICE_SERVER: turn:${TURN_ADDRESS:?set it in .env to this machine's IPv4 address},username=antiphon,password_env=TURN_PASSWORD
      TURN_PASSWORD: ${TURN_PASSWORD:?run docker/make-env}

  prometheus:
    extends: { file: services.yml, service: confined }
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    secrets: [{ source: api_key, target: /etc/prometheus/api_key }]
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    extends: { file: services.yml, service: confined }
    image: grafana/grafana:12.1.0
    environment:
      PROMETHEUS_URL: http://127.0.0.1:9090
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run docker/make-env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes: ["./grafana:/etc/grafana/provisioning:ro", "grafana:/var/lib/grafana"]

  mosquitto:
    extends: { file: services.yml, service: confined }
    image: eclipse-mosquitto:2.0
    user: mosquitto
    working_dir: /mosquitto/data
    entrypoint: [sh, ../config/start]
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?run docker/make-env}
    volumes: ["./mosquitto:/mosquitto/config:ro", "mosquitto:/mosquitto/data"]

  coturn:
    extends: { file: services.yml, service: confined }
    image: coturn/coturn:4.6
    cap_add: [NET_BIND_SERVICE] # the image's program carries this capability, and does not start without it
    entrypoint: [turnserver, -c, /etc/coturn/turnserver.conf]
    command:
      - --user=antiphon:${TURN_PASSWORD:?}
      - --listening-ip=${TURN_ADDRESS:?}
      - --relay-ip=${TURN_ADDRESS:?}
      - --allowed-peer-ip=${TURN_ADDRESS:?}
    volumes: ["./coturn/turnserver.conf:/etc/coturn/turnserver.conf:ro"]

secrets:
  api_key: { environment: ANTIPHON_API_KEY }

volumes: { data: {}, prometheus: {}, grafana: {}, mosquitto: {} }
