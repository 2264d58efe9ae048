"""Turns a Whisper checkpoint into two int8 graphs: an encoder for any window, a decoder for any run of tokens."""

import json
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import trange

from antiphon.engines.models.graph import FLOAT, INT64, Checkpoint, Graph
from antiphon.engines.models.quantise import quantise
from antiphon.errors import ModelError

BLOCK = 128


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_text())
    if config.get("model_type") != "whisper":
        raise ModelError(f"it is a {config.get('model_type')} model, not Whisper")
    with Checkpoint(source) as weights:
        with Graph(target / "encoder.onnx") as graph:
            _Writer(graph, weights, config["encoder_attention_heads"]).encoder(config)
        with Graph(target / "decoder.onnx") as graph:
            _Writer(graph, weights, config["decoder_attention_heads"]).decoder(config)
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)


class _Writer:
    def __init__(self, graph: Graph, weights: Checkpoint, heads: int) -> None:
        self.graph, self.weights, self.heads = graph, weights, heads

    def encoder(self, config: dict[str, int]) -> None:
        graph = self.graph
        x = graph.input("mel", FLOAT, [1, config["num_mel_bins"], "frames"])
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            x = graph("Gelu", graph("Conv", x, *self.parameters(name), pads=[1, 1], strides=[stride]))
        x = graph("Add", graph("Transpose", x, perm=[0, 2, 1]), self.positions("encoder"))
        for layer in trange(config["encoder_layers"], desc="Converting the encoder", leave=False):
            name, wide = f"encoder.layers.{layer}", layer > 0  # the first layer suffers most from a shared scale
            normal = self.norm(x, f"{name}.self_attn_layer_norm")
            qkv = [self.linear(normal, f"{name}.self_attn.{part}_proj", wide=wide) for part in "qkv"]
            attended = self.attend_with_past(qkv, layer, config["d_model"])
            x = graph("Add", x, self.linear(attended, f"{name}.self_attn.out_proj", wide=wide))
            x = self.feed_forward(x, name, wide=wide)
        x = self.norm(x, "encoder.layer_norm")
        graph.output("states", x)
        # The decoder's view of the audio is computed once, here, and not once per token.
        for layer in range(config["decoder_layers"]):
            for part in "kv":
                flat = self.linear(x, f"decoder.layers.{layer}.encoder_attn.{part}_proj", wide=True)
                by_head = graph("Reshape", flat, np.array([0, 0, self.heads, -1]))
                graph.output(f"audio_{part}{layer}", graph("Transpose", by_head, perm=[0, 2, 1, 3]))

    def decoder(self, config: dict[str, int]) -> None:
        graph, size = self.graph, config["d_model"] // self.heads
        embedding = quantise(self.weights["model.decoder.embed_tokens.weight"], 8, BLOCK)
        x = graph("Add", graph.embed(graph.input("tokens", INT64, [1, "new"]), embedding), self.positions("decoder"))
        for layer in trange(config["decoder_layers"], desc="Converting the decoder", leave=False):
            name = f"decoder.layers.{layer}"
            audio = [graph.input(f"audio_{part}{layer}", FLOAT, [1, self.heads, "audio", size]) for part in "kv"]
            normal = self.norm(x, f"{name}.self_attn_layer_norm")
            qkv = [self.linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv"]
            attended = self.attend_with_past(qkv, layer, config["d_model"], unidirectional=1)
            x = graph("Add", x, self.linear(attended, f"{name}.self_attn.out_proj"))
            query = self.linear(self.norm(x, f"{name}.encoder_attn_layer_norm"), f"{name}.encoder_attn.q_proj")
            attended = graph("MultiHeadAttention", query, *audio, num_heads=self.heads)
            x = graph("Add", x, self.linear(attended, f"{name}.encoder_attn.out_proj"))
            x = self.feed_forward(x, name)
        x = self.norm(x, "decoder.layer_norm")
        graph.output("states", x)
        graph.output("logits", graph.linear(x, embedding))

    def attend_with_past(self, qkv: list[str], layer: int, width: int, **how: int) -> str:
        """Self-attention that also sees keys and values from an earlier run, and gives them back with its own."""
        graph, shape = self.graph, (1, self.heads, "past", width // self.heads)
        past = [graph.input(f"past_{part}{layer}", FLOAT, shape) for part in "kv"]
        attended, *present = (f"{role}{layer}" for role in ("attended", "present_k", "present_v"))
        graph.node("MultiHeadAttention", [*qkv, "", "", "", *past], [attended, *present], num_heads=self.heads, **how)
        for value in present:
            graph.output(value, value)
        return attended

    def feed_forward(self, x: str, name: str, *, wide: bool = False) -> str:
        inner = self.graph("Gelu", self.linear(self.norm(x, f"{name}.final_layer_norm"), f"{name}.fc1", wide=wide))
        # A few of these activations are so large that one scale for all would cost a point of word error rate.
        return self.graph("Add", x, self.linear(inner, f"{name}.fc2"))

    def positions(self, half: str) -> str:
        table = self.weights[f"model.{half}.embed_positions.weight"]
        return self.graph("Gather", table, self.graph.input("positions", INT64, ["places"]))

    def norm(self, x: str, name: str) -> str:
        return self.graph("LayerNormalization", x, *self.parameters(name))

    def linear(self, x: str, name: str, *, wide: bool = False) -> str:
        weight, *bias = self.parameters(name)
        if wide:
            return self.graph.wide_linear(x, weight, *bias)
        return self.graph.linear(x, quantise(weight, 8, BLOCK), *bias)

    def parameters(self, name: str) -> list[NDArray[np.float32]]:
        names = (f"model.{name}.weight", f"model.{name}.bias")
        return [self.weights[name] for name in names if name in self.weights]
