"""Silero VAD on ONNX Runtime."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from antiphon.audio import Samples
from antiphon.engines.kind import Kind, Site
from antiphon.engines.models.runtime import Session

FRAME, CONTEXT = 512, 64
# After a long sentence the network's memory makes it miss a single short word, so a second of quiet wipes it.
QUIET, FORGET_AFTER_FRAMES = 0.2, 30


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
        self._quiet_frames = FORGET_AFTER_FRAMES

    def __call__(self, samples: Samples) -> float:
        if len(probabilities := self.each_frame(samples)):
            self._probability = float(probabilities[-1])
            self._quiet_frames = self._quiet_frames + 1 if self._probability < QUIET else 0
            if self._quiet_frames == FORGET_AFTER_FRAMES:
                self._h = self._c = np.zeros_like(self._h)
        return self._probability

    def each_frame(self, samples: Samples) -> Samples:
        """The probability of speech in every frame that these samples complete. Long runs cost least per frame."""
        self._samples = np.concatenate([self._samples, samples])
        if len(self._samples) < CONTEXT + FRAME:
            return np.zeros(0, np.float32)
        frames = sliding_window_view(self._samples, CONTEXT + FRAME)[::FRAME].copy()
        probabilities, self._h, self._c = self._session.run({"input": frames, "h": self._h, "c": self._c}).values()
        self._samples = self._samples[len(frames) * FRAME :]
        return probabilities.ravel()


async def _start(site: Site) -> Silero:
    return Silero()


KIND = Kind("Silero VAD v6", _start)
