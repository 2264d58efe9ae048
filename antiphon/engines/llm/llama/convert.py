"""Turns a checkpoint of the Llama architecture into one 4-bit graph that extends its cache in place."""

import json
import shutil
from pathlib import Path

import numpy as np
from tqdm import trange

from antiphon.engines.models.graph import FLOAT, INT32, INT64, Checkpoint, Graph
from antiphon.engines.models.quantise import quantise
from antiphon.errors import ModelError

# Bits and block size. The feed-forward layers hold most of the weights and lose least at four bits.
FEED_FORWARD, REST = (4, 32), (8, 64)


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_text())
    rope = config.get("rope_parameters", config)  # transformers 5 moved these
    scaled = config.get("rope_scaling") or rope.get("rope_type", "default") != "default"
    if config.get("model_type") != "llama" or scaled or config.get("attention_bias"):
        raise ModelError("the built-in runtime takes the plain Llama architecture only, such as SmolLM2's")
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    size = config["hidden_size"] // heads
    frequencies = rope["rope_theta"] ** -(np.arange(0, size, 2) / size)
    angles = np.outer(np.arange(config["max_position_embeddings"]), frequencies)

    with Checkpoint(source) as weights, Graph(target / "model.onnx") as graph:

        def linear(x: str, *names: str) -> str:
            weight = np.concatenate([weights[f"{name}.weight"] for name in names])
            return graph.linear(x, quantise(weight, *(FEED_FORWARD if ".mlp." in names[0] else REST)))

        def norm(x: str, name: str) -> str:
            return graph("SimplifiedLayerNormalization", x, weights[f"{name}.weight"], epsilon=config["rms_norm_eps"])

        embedding = quantise(weights["model.embed_tokens.weight"], *REST)
        x = graph.embed(graph.input("tokens", INT64, [1, "new"]), embedding)
        lengths = graph.input("last", INT32, [1]), graph.input("total", INT32, [])
        rotary = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        for layer in trange(config["num_hidden_layers"], desc="Converting the language model", leave=False):
            name = f"model.layers.{layer}"
            past = [graph.input(f"past_{part}{layer}", FLOAT, [1, kv_heads, "context", size]) for part in "kv"]
            qkv = linear(norm(x, f"{name}.input_layernorm"), *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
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
