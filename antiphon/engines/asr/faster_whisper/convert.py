"""Writes a Whisper checkpoint in CTranslate2's format. That library's own converter would need torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from tokenizers import Tokenizer

from antiphon.engines.models.as_published import keep
from antiphon.engines.models.graph import Checkpoint
from antiphon.errors import ModelError


def convert(source: Path, target: Path) -> None:
    if (source / "model.bin").exists():
        keep(source, target)
        return
    config = json.loads((source / "config.json").read_text())
    if config.get("model_type") != "whisper":
        raise ModelError(f"it is a {config.get('model_type')} model, not Whisper")
    spec = WhisperSpec(
        *(config[f"{half}_{n}"] for half in ("encoder", "decoder") for n in ("layers", "attention_heads"))
    )
    with Checkpoint(source) as weights:
        _Filler(weights).fill(spec)
    generation = json.loads((source / "generation_config.json").read_text())
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    # Words are timed by the attention heads that the checkpoint names, or else by all in its decoder's upper half.
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    upper = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
    spec.config.alignment_heads = generation.get("alignment_heads") or upper
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    # Older tokenisers leave out the timestamps, which are never decoded here.
    tokens = map(tokenizer.id_to_token, range(config["vocab_size"]))
    spec.register_vocabulary([f"<|{i}|>" if token is None else token for i, token in enumerate(tokens)])
    spec.validate()
    spec.optimize(quantization="float16")  # CTranslate2 goes on from this to the type that suits the device
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


class _Filler:
    def __init__(self, weights: Checkpoint) -> None:
        self._weights = weights

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = self._get("decoder.embed_tokens.weight")
        for half, name in ((spec.encoder, "encoder"), (spec.decoder, "decoder")):
            half.position_encodings.encodings = self._get(f"{name}.embed_positions.weight")
            self._norm(half.layer_norm, f"{name}.layer_norm")
            for index, layer in enumerate(half.layer):
                place = f"{name}.layers.{index}"
                self._attention(layer.self_attention, f"{place}.self_attn", ["qkv"])
                if half is spec.decoder:
                    self._attention(layer.attention, f"{place}.encoder_attn", ["q", "kv"])
                self._norm(layer.ffn.layer_norm, f"{place}.final_layer_norm")
                self._linear(layer.ffn.linear_0, f"{place}.fc1")
                self._linear(layer.ffn.linear_1, f"{place}.fc2")

    def _attention(self, spec: Any, name: str, fused: list[str]) -> None:
        self._norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(spec.linear, [*fused, ["out"]], strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in parts))

    def _linear(self, spec: Any, *names: str) -> None:
        """Several layers that have one input become one. Whisper's keys have no bias."""
        matrices = [self._get(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(matrix), np.float32) if name.endswith("k_proj") else self._get(f"{name}.bias")
            for name, matrix in zip(names, matrices, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(matrices), np.concatenate(biases)

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _get(self, name: str) -> NDArray[np.float32]:
        return self._weights[f"model.{name}"]
