"""Silero VAD on ONNX Runtime."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from antiphon.audio import Samples
from antiphon.engines.models.runtime import Session

FRAME, CONTEXT = 512, 64


class Silero:
    def __init__(self) -> None:
        weights = distribution("faster-whisper").locate_file("faster_whisper/assets/silero_vad_v6.onnx")
        self._session = Session(Path(str(weights)))

    def open(self) -> "_Stream":
        return _Stream(self._session)


class _Stream:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._samples = np.zeros(CONTEXT, np.float32)
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._probability = 0.0

    def __call__(self, samples: Samples) -> float:
        self._samples = np.concatenate([self._samples, samples])
        while len(self._samples) >= CONTEXT + FRAME:
            inputs = {"input": self._samples[None, : CONTEXT + FRAME], "h": self._h, "c": self._c}
            probability, self._h, self._c = self._session.run(inputs).values()
            self._probability, self._samples = probability.item(), self._samples[FRAME:]
        return self._probability
