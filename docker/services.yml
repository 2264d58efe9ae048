# What the compose files share. Every service is on the host's network, because WebRTC and RTP take UDP ports at
# random. So the address that a service listens on is all that publishes it.
services:
  confined:
    network_mode: host
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  gateway:
    extends: confined
    build: { context: .., dockerfile: docker/Dockerfile }
    init: true
    stop_grace_period: 12m # drain_s, and a minute for the hooks
    environment:
      ANTIPHON_API_KEY: ${ANTIPHON_API_KEY:?run docker/make-env}
      ANTIPHON_HOST: ${ANTIPHON_HOST:-127.0.0.1}
      # With no value here, each is taken from .env if it is there.
      ANTIPHON_PUBLIC_URL:
      ANTIPHON_TLS_CERT:
      ANTIPHON_TLS_KEY:
      ANTIPHON_MAX_CALLS:
      ANTIPHON_RECORD:
    volumes: ["data:/data", "./tls:/tls:ro"]
