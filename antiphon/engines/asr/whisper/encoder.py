"""Whisper's encoder on a short window, most of whose closing silence is computed once and for all."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Samples
from antiphon.audio.hops import RATE
from antiphon.audio.mel import log_mel
from antiphon.engines.models.runtime import Arrays, Session

STATES_PER_SECOND = 50
# With less silence after the clip, or a shorter window, the decoder falls into loops.
MIN_WINDOW_S, MIN_PADDING_S, MAX_WINDOW_S = 10, 6, 30
FRESH_PADDING_S = 1.5  # later silence barely depends on what was said


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._session = Session(folder / "encoder.onnx")
        config = json.loads((folder / "config.json").read_text())
        self._bands, heads = config["num_mel_bins"], config["encoder_attention_heads"]
        nothing = np.zeros((1, heads, 0, config["d_model"] // heads), np.float32)
        past = {f"past_{part}{layer}": nothing for layer in range(config["encoder_layers"]) for part in "kv"}
        # A spectrogram's floor follows its peak, so the silence needs one sound as loud as speech.
        blip = (0.25 * np.sin(np.arange(1600) / 5) * np.hanning(1600)).astype(np.float32)
        silence = self._run(blip, MAX_WINDOW_S, past)
        self._silent_past = {name: silence[name.replace("past", "present")] for name in past}
        self._silent_audio = {name: value for name, value in silence.items() if name.startswith("audio")}

    def encode(self, samples: Samples) -> tuple[NDArray[np.float32], Arrays]:
        """The encoder's states, and what the decoder needs of them."""
        seconds = len(samples) / RATE
        fresh_s = min(seconds + FRESH_PADDING_S, MAX_WINDOW_S)
        rest = np.s_[:, :, _places(fresh_s) : _places(max(MIN_WINDOW_S, seconds + MIN_PADDING_S))]
        fresh = self._run(samples, fresh_s, {name: value[rest] for name, value in self._silent_past.items()})
        audio = {name: np.concatenate([fresh[name], value[rest]], 2) for name, value in self._silent_audio.items()}
        return fresh["states"][0], audio

    def _run(self, samples: Samples, seconds: float, past: Arrays) -> Arrays:
        mel = log_mel(samples, self._bands, 2 * _places(seconds))
        return self._session.run({**past, "mel": mel[None], "positions": np.arange(_places(seconds))})


def _places(seconds: float) -> int:
    return round(seconds * STATES_PER_SECOND)
