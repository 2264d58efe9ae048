"""Both runtimes against the transformers library's own logits, on tiny random models."""

import numpy as np
import pytest

from antiphon.engines.llm.llama.convert import convert
from antiphon.engines.llm.llama.model import InPlaceCache
from antiphon.engines.models.runtime import Session
from antiphon.errors import ModelError

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

SHAPE = {"vocab_size": 128, "hidden_size": 128, "intermediate_size": 64, "num_hidden_layers": 2}
HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2}
LLAMA_3 = {"factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}
TOKENS = np.random.default_rng(0).integers(3, 128, 70).tolist()


def tiny(folder, family, **config):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **SHAPE, **HEADS, initializer_range=0.1, **config)
    network = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    for name, weight in network.named_parameters():
        if weight.ndim == 1:  # biases and norms start at values that would hide their absence
            weight += 0.3 * torch.randn_like(weight)
        elif ".mlp." in name:  # and the error of four bits would hide much else
            weight *= 0.4
    network.save_pretrained(folder)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (folder / name).write_text("{}")
    return network


def error_after_a_detour(cache, network):
    for tokens in (TOKENS[:40] + TOKENS[:20], TOKENS):
        while (logits := cache.read(tokens)) is None:
            pass
    expected = network(torch.tensor([TOKENS])).logits[0, -1].numpy()
    return np.linalg.norm(logits - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("family", "config"),
    [
        ("llama", {"attention_bias": True, "mlp_bias": True}),
        ("llama", {"rope_parameters": {"rope_type": "llama3", "rope_theta": 500.0, **LLAMA_3}}),
        ("qwen2", {"tie_word_embeddings": True}),
        ("qwen3", {"head_dim": 64}),
    ],
)
def test_a_converted_model_gives_the_librarys_logits(tmp_path, family, config):
    network = tiny(tmp_path / "source", family, **config)
    convert(tmp_path / "source", tmp_path)
    assert error_after_a_detour(InPlaceCache(Session(tmp_path / "model.onnx"), 128), network) < 0.08


def test_another_architecture_is_sent_to_transformers(tmp_path):
    tiny(tmp_path, "gemma2")
    with pytest.raises(ModelError, match="--llm transformers:"):
        convert(tmp_path, tmp_path)


@pytest.mark.parametrize(("family", "config"), [("qwen3", {}), ("gemma2", {"sliding_window": 8})])
def test_the_librarys_cache_is_rewound_even_past_a_sliding_window(tmp_path, family, config):
    from antiphon.engines.llm.transformers.model import GrowingCache

    network = tiny(tmp_path, family, **config)
    assert error_after_a_detour(GrowingCache(network), network) < 1e-4
