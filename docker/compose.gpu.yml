# The language model on an NVIDIA GPU, beside a gateway that keeps recognition and the voice on the CPU.
name: antiphon-gpu

services:
  antiphon:
    extends: { file: llama.yml, service: gateway }
    depends_on: { llm: { condition: service_healthy } }

  llm:
    extends: { file: llama.yml, service: llm }
    image: ghcr.io/ggml-org/llama.cpp:server-cuda
    environment:
      LLAMA_ARG_N_GPU_LAYERS: "999"
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

volumes: { data: {} }
