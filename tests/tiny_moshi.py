"""Moshi's own server with a tiny random model: python tests/tiny_moshi.py [PORT]

It needs an environment with `moshi`, and none of Antiphon; see docs/end-to-end.md. Its voice is noise.
"""

import json
import runpy
import sys
import tempfile
from pathlib import Path

import sentencepiece
import torch
from moshi.models import loaders
from safetensors.torch import save_file

WIDTH, CODES, PIECES = 16, 64, 40
SENTENCES = ["a small model says nothing that makes sense", "but its server frames every word just like the big one"]


def build(folder):
    torch.manual_seed(0)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES),
        model_prefix=str(folder / "words"),
        model_type="bpe",
        vocab_size=PIECES,
        minloglevel=2,
    )
    mimi, ends = loaders._mimi_config, {"input_dimension": WIDTH}
    mimi["seanet"] |= {"dimension": WIDTH, "n_filters": 2}
    mimi["quantizer"] |= ends | {"dimension": WIDTH, "n_q": 2, "bins": CODES, "output_dimension": WIDTH}
    mimi["transformer"] |= ends | {"d_model": WIDTH, "num_heads": 1, "num_layers": 1, "dim_feedforward": WIDTH}
    mimi["transformer"]["output_dimensions"] = [WIDTH]
    model = loaders._lm_kwargs | {"dim": WIDTH, "num_heads": 1, "num_layers": 1, "context": 50, "text_card": PIECES}
    model |= {"card": CODES, "n_q": 4, "dep_q": 2, "delays": [0, 0, 1, 0, 1], "depformer_dim": WIDTH}
    model |= {"depformer_dim_feedforward": 4 * WIDTH, "depformer_num_heads": 1, "depformer_num_layers": 1}
    codec = loaders.get_mimi(None, mimi, num_codebooks=2).state_dict()
    codebooks = {name: torch.randn_like(value) for name, value in codec.items() if name.endswith("embedding_sum")}
    save_file(codec | codebooks, folder / "mimi.safetensors")
    save_file(loaders.get_moshi_lm(None, model).state_dict(), folder / "moshi.safetensors")
    sampling = {"lm_gen_config": {"top_k": CODES, "top_k_text": PIECES}}
    (folder / "config.json").write_text(json.dumps(model | sampling))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        build(Path(name))
        torch.set_num_threads(1)
        torch.cuda.synchronize = lambda: None  # the server calls this even on a CPU
        files = {"config-path": "config.json", "tokenizer": "words.model"}
        files |= {"moshi-weight": "moshi.safetensors", "mimi-weight": "mimi.safetensors"}
        port = sys.argv[1] if len(sys.argv) > 1 else "8998"
        sys.argv[1:] = ["--host=127.0.0.1", f"--port={port}", "--device=cpu", "--static=none"]
        sys.argv += [f"--{option}={Path(name, file)}" for option, file in files.items()]
        runpy.run_module("moshi.server", run_name="__main__")
