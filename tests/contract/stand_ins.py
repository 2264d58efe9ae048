"""Voices that the real libraries load, and that make sounds but no sense. Each is written into a folder."""

import json
import string
from pathlib import Path

import numpy as np
import pytest

from antiphon.engines.tts.kokoro import KIND as KOKORO


def kokoro(folder):
    from huggingface_hub import hf_hub_download

    for part in ("onnx", "voices"):
        (folder / part).mkdir()
    for name in ("tokenizer.json", "onnx/model.onnx"):
        (folder / name).symlink_to(Path(hf_hub_download(KOKORO.default, name)))
    np.zeros((510, 256), np.float32).tofile(folder / "voices" / "af_heart.bin")


def transformers_vits(folder):
    transformers = pytest.importorskip("transformers")
    transformers.set_seed(0)
    letters = f"_ {string.ascii_lowercase}"
    (folder / "vocab.json").write_text(json.dumps({letter: i for i, letter in enumerate(letters)}))
    transformers.VitsTokenizer(str(folder / "vocab.json"), pad_token="_", phonemize=False).save_pretrained(folder)
    config = transformers.VitsConfig(
        vocab_size=len(letters) + 1,
        hidden_size=16,
        num_hidden_layers=1,
        ffn_dim=16,
        flow_size=16,
        upsample_initial_channel=32,
        use_stochastic_duration_prediction=False,
        speaking_rate=0.4,
    )
    transformers.VitsModel(config).save_pretrained(folder)


def coqui_vits(folder):
    pytest.importorskip("TTS")
    import torch
    from TTS.tts.configs.vits_config import VitsArgs, VitsConfig
    from TTS.tts.models import setup_model

    torch.manual_seed(0)
    sizes = {"hidden_channels": 16, "num_layers_text_encoder": 1, "upsample_initial_channel_decoder": 32}
    network = VitsArgs(**sizes, use_sdp=False, init_discriminator=False, length_scale=2.5)
    config = VitsConfig(model_args=network, text_cleaner="basic_cleaners")
    model = setup_model(config)
    model.config.save_json(folder / "config.json")
    torch.save({"model": model.state_dict()}, folder / "model.pth")
