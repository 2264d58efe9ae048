"""Kokoro as the worker runs it."""

import json
import textwrap
from pathlib import Path

import numpy as np

from antiphon.audio import Audio, Samples, join
from antiphon.engines.models.runtime import Session
from antiphon.engines.tts.kokoro.phonemes import Phonemiser
from antiphon.errors import ModelError

RATE = 24000
STYLE = 256  # numbers in a style; a voice has one style for each length of phrase
MOST_PHONEMES, PAD = 510, 0


class Model:
    def __init__(self, folder: Path, voice: Path, accent: str) -> None:
        styles = np.fromfile(voice, np.float32)
        if not styles.size or styles.size % STYLE:
            raise ModelError(f"{voice.name} is not a Kokoro voice")
        self._styles = styles.reshape(-1, 1, STYLE)
        self._ids = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]
        self._phonemise, self._session = Phonemiser(accent), Session(folder / "onnx" / "model.onnx")
        self.speak("Hi.", 1, accent)

    def speak(self, text: str, speed: float, language: str) -> Audio:
        known = "".join(phoneme for phoneme in self._phonemise(text) if phoneme in self._ids)
        return Audio(join(self._render(part, speed) for part in textwrap.wrap(known, MOST_PHONEMES)), RATE)

    def _render(self, phonemes: str, speed: float) -> Samples:
        inputs = {
            "input_ids": np.array([[PAD, *map(self._ids.get, phonemes), PAD]]),
            "style": self._styles[min(len(phonemes), len(self._styles)) - 1],
            "speed": np.array([speed], np.float32),
        }
        (samples,) = self._session.run(inputs).values()
        return samples.ravel()
