# A llama.cpp server on loopback, and a gateway that uses it.
services:
  llm:
    extends: { file: services.yml, service: confined }
    image: ghcr.io/ggml-org/llama.cpp:server
    user: "10001"
    # The slots share the context: 4,096 tokens for each of 16 calls.
    command: --model /model.gguf --alias llm --host 127.0.0.1 --port 8080 --parallel 16 --ctx-size 65536
    environment:
      LLAMA_API_KEY: ${LLM_KEY:?run docker/make-env}
    volumes:
      - { type: bind, source: "${LLM_GGUF:?set it in .env to the path of a model}", target: /model.gguf, read_only: true }
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/health"]
      interval: 5s
      start_period: 10m

  gateway:
    extends: { file: services.yml, service: gateway }
    environment:
      ANTIPHON_LLM: http://127.0.0.1:8080/v1,key_env=LLM_KEY
      LLM_KEY: ${LLM_KEY:?run docker/make-env}
