"""Turns a checkpoint of the Llama family into one 4-bit graph that extends its cache in place."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import trange

from antiphon.engines.llm.stepwise import MAX_CONTEXT
from antiphon.engines.models.graph import FLOAT, INT32, INT64, Checkpoint, Graph
from antiphon.engines.models.quantise import quantise
from antiphon.errors import ModelError

# Bits and block size. The feed-forward layers hold most of the weights and lose least at four bits.
FEED_FORWARD, REST = (4, 32), (8, 64)
ARCHITECTURES = ("llama", "qwen2", "qwen3")
_UNSUPPORTED = "the embedded runtime takes only {}; try --llm transformers:NAME"


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_text())
    if config.get("model_type") not in ARCHITECTURES or config.get("use_sliding_window"):
        raise ModelError(_UNSUPPORTED.format(f"the architectures {', '.join(ARCHITECTURES)}, with full attention"))
    heads = config["num_attention_heads"]
    kv_heads = config.get("num_key_value_heads") or heads
    size = config.get("head_dim") or config["hidden_size"] // heads
    angles = np.outer(np.arange(min(MAX_CONTEXT, config["max_position_embeddings"])), _frequencies(config, size))

    with Checkpoint(source) as weights, Graph(target / "model.onnx") as graph:

        def linear(x: str, *names: str) -> str:
            weight = np.concatenate([weights[f"{name}.weight"] for name in names])
            biases = [weights[f"{name}.bias"] for name in names if f"{name}.bias" in weights]
            blocks = quantise(weight, *(FEED_FORWARD if ".mlp." in names[0] else REST))
            return graph.linear(x, blocks, np.concatenate(biases) if biases else "")

        def norm(x: str, name: str) -> str:
            return graph("SimplifiedLayerNormalization", x, weights[f"{name}.weight"], epsilon=config["rms_norm_eps"])

        def project(x: str, name: str) -> str:
            """The queries, keys and values, side by side."""
            if f"{name}.q_norm.weight" not in weights:
                return linear(x, *(f"{name}.{part}_proj" for part in "qkv"))
            q, k, v = (graph("Reshape", linear(x, f"{name}.{p}_proj"), np.array([0, 0, -1, size])) for p in "qkv")
            joined = graph("Concat", norm(q, f"{name}.q_norm"), norm(k, f"{name}.k_norm"), v, axis=2)
            return graph("Reshape", joined, np.array([0, 0, -1]))

        embedding = quantise(weights["model.embed_tokens.weight"], *REST)
        x = graph.embed(graph.input("tokens", INT64, [1, "new"]), embedding)
        lengths = graph.input("last", INT32, [1]), graph.input("total", INT32, [])
        rotary = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        for layer in trange(config["num_hidden_layers"], desc="Converting the language model", leave=False):
            name = f"model.layers.{layer}"
            past = [graph.input(f"past_{part}{layer}", FLOAT, [1, kv_heads, "context", size]) for part in "kv"]
            qkv = project(norm(x, f"{name}.input_layernorm"), f"{name}.self_attn")
            attended, *present = (f"{role}{layer}" for role in ("attended", "present_k", "present_v"))
            shape = {"num_heads": heads, "kv_num_heads": kv_heads, "do_rotary": 1}
            graph.node("GroupQueryAttention", [qkv, "", "", *past, *lengths, *rotary], [attended, *present], **shape)
            for value in present:
                graph.output(value, value)
            x = graph("Add", x, linear(attended, f"{name}.self_attn.o_proj"))
            normal = norm(x, f"{name}.post_attention_layernorm")
            gate = graph("QuickGelu", linear(normal, f"{name}.mlp.gate_proj"), alpha=1.0)  # with this alpha, SiLU
            gated = graph("Mul", gate, linear(normal, f"{name}.mlp.up_proj"))
            x = graph("Add", x, linear(gated, f"{name}.mlp.down_proj"))
        x = norm(graph("Gather", x, np.array([-1]), axis=1), "model.norm")
        graph.output("logits", linear(x, "lm_head" if "lm_head.weight" in weights else "model.embed_tokens"))
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(source / name, target / name)
    for template in source.glob("chat_template.jinja"):
        shutil.copyfile(template, target / template.name)


def _frequencies(config: dict[str, Any], size: int) -> NDArray[np.float64]:
    """Of the rotary embedding."""
    rope = config | (config.get("rope_scaling") or config.get("rope_parameters") or {})  # transformers 5 renamed it
    plain: NDArray[np.float64] = float(rope.get("rope_theta", 10_000)) ** -(np.arange(0, size, 2) / size)
    match rope.get("rope_type", rope.get("type", "default")):
        case "default":
            return plain
        case "llama3":  # slows the waves that made few turns over the context of its first training
            turns = rope["original_max_position_embeddings"] * plain / (2 * np.pi)
            gains = np.interp(turns, (rope["low_freq_factor"], rope["high_freq_factor"]), (1 / rope["factor"], 1))
            return plain * np.asarray(gains, np.float64)
    raise ModelError(_UNSUPPORTED.format("plain rotary positions and Llama 3's"))
