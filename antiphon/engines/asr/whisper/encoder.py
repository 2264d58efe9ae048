"""Whisper's encoder on a short window, of which only the latest seconds are computed afresh.

The silence that closes the window is computed once and for all, and the start of a growing clip by an earlier pass.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Samples
from antiphon.audio.hops import RATE
from antiphon.audio.mel import log_mel
from antiphon.engines.asr.fancies import levelled
from antiphon.engines.asr.whisper.openings import Opening, Openings
from antiphon.engines.models.runtime import Arrays, Session
from antiphon.engines.worker.cores import usable_cores

STATES_PER_SECOND = 50
# With less silence after the clip, or a shorter window, the decoder falls into loops.
MIN_WINDOW_S, MIN_PADDING_S, MAX_WINDOW_S = 10, 6, 30
FRESH_PADDING_S = 1.5  # later silence barely depends on what was said
HINDSIGHT_S = 2.0  # a place that has heard this much after it need not be computed again
# How far a clip may have grown since its last whole pass. A pass with time to spare makes a new one sooner.
GROWTH_S, GROWTH_IN_A_HURRY_S = 0.45, 1.0
OVERLAP = 2  # places, which the convolutions need before the first fresh one
KEPT_BYTES_PER_CORE = 24 << 20  # Whisper base keeps 2.6 MB for each second


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._session = Session(folder / "encoder.onnx")
        self._openings = Openings(KEPT_BYTES_PER_CORE * max(2, usable_cores()))
        config = json.loads((folder / "config.json").read_text())
        self._bands, heads = config["num_mel_bins"], config["encoder_attention_heads"]
        nothing = np.zeros((1, heads, 0, config["d_model"] // heads), np.float32)
        self._pasts = [f"past_{part}{layer}" for layer in range(config["encoder_layers"]) for part in "kv"]
        # A spectrogram's floor follows its peak, so the silence needs one sound as loud as speech.
        blip = (0.25 * np.sin(np.arange(1600) / 5) * np.hanning(1600)).astype(np.float32)
        self._silence = self._run(blip, 0, _places(MAX_WINDOW_S), dict.fromkeys(self._pasts, nothing))

    def encode(self, samples: Samples, *, hurried: bool) -> tuple[NDArray[np.float32], Arrays]:
        """The encoder's states, and what the decoder needs of them."""
        seconds = len(samples) / RATE
        opening = self._openings.find(samples, RATE * (GROWTH_IN_A_HURRY_S if hurried else GROWTH_S))
        known, earlier = (opening.places, [opening.arrays]) if opening else (0, [])
        first, last = max(0, known - OVERLAP), _places(min(seconds + FRESH_PADDING_S, MAX_WINDOW_S))
        silence = _part(self._silence, last, _places(max(MIN_WINDOW_S, seconds + MIN_PADDING_S)))
        past = {name: _join(name, *earlier, silence) for name in self._pasts}
        fresh = _part(self._run(levelled(samples), first, last, past), known - first, None)
        audio = {name: _join(name, *earlier, fresh, silence) for name in fresh if name.startswith("audio")}
        # Only a whole pass is kept: building one partial pass on another costs four points of word error rate.
        if not opening and (places := _places(seconds - HINDSIGHT_S)) > OVERLAP:
            self._openings.add(Opening(samples, places, _part(fresh, 0, places)))
        return _join("states", *earlier, fresh)[0], audio

    def _run(self, samples: Samples, first: int, last: int, past: Arrays) -> Arrays:
        """The states, keys and values of these places alone."""
        mel = log_mel(samples[first * RATE // STATES_PER_SECOND :], self._bands, 2 * (last - first))
        out = self._session.run({**past, "mel": mel[None], "positions": np.arange(first, last)})
        return _part({name.replace("present", "past"): value for name, value in out.items()}, first - last, None)


def _places(seconds: float) -> int:
    return round(seconds * STATES_PER_SECOND)


def _part(arrays: Arrays, first: int, last: int | None) -> Arrays:
    return {name: value[..., first:last, :] for name, value in arrays.items()}


def _join(name: str, *parts: Arrays) -> NDArray[np.float32]:
    return np.concatenate([part[name] for part in parts], -2)
