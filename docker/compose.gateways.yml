# Two gateways behind HAProxy, sharing one language model. Each sizes itself to its share of the cores.
name: antiphon-gateways

x-gateway: &gateway
  extends: { file: llama.yml, service: gateway }
  depends_on: { llm: { condition: service_healthy } }
  cpus: ${GATEWAY_CPUS:-2}

services:
  haproxy:
    extends: { file: services.yml, service: confined }
    image: haproxy:2.8
    environment:
      PROXY_LISTEN: ${PROXY_LISTEN:-127.0.0.1:8000}
      PROXY_TLS_PEM:
      GATEWAY_1: 127.0.0.1:8001
      GATEWAY_2: 127.0.0.1:8002
    volumes: ["./haproxy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro", "./tls:/tls:ro"]

  gateway1:
    <<: *gateway
    environment: { ANTIPHON_HOST: 127.0.0.1, ANTIPHON_PORT: "8001" }

  gateway2:
    <<: *gateway
    environment: { ANTIPHON_HOST: 127.0.0.1, ANTIPHON_PORT: "8002" }

  llm:
    extends: { file: llama.yml, service: llm }

volumes: { data: {} }
