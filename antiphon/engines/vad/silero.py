"""Silero VAD on ONNX Runtime."""

import numpy as np
from onnxruntime import InferenceSession, SessionOptions

from antiphon.audio import Samples
from antiphon.engines.kind import Kind, Site
from antiphon.engines.vad.silero_graph import CONTEXT, WINDOWS, network
from antiphon.engines.vad.silero_graph import FRAME as FRAME

# After a long sentence the network's memory makes it miss a single short word, so a second of quiet wipes it.
QUIET, FORGET_AFTER_FRAMES = 0.2, 30


class Silero:
    def __init__(self) -> None:
        options = SessionOptions()
        options.intra_op_num_threads = 1  # a frame is too little to share
        self._session = InferenceSession(network(), options, ["CPUExecutionProvider"])

    def open(self) -> "_Stream":
        return _Stream(self._session)


class _Stream:
    def __init__(self, session: InferenceSession) -> None:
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
        frames = []
        while len(self._samples) >= CONTEXT + FRAME:
            frames.append(self._samples.take(WINDOWS))
            self._samples = self._samples[FRAME:]
        if not frames:
            return self._samples[:0]
        probabilities: Samples
        inputs = {"windows": np.array(frames), "h": self._h, "c": self._c}
        probabilities, self._h, self._c = self._session.run(("speech", "next_h", "next_c"), inputs)
        return probabilities.ravel()


async def _start(site: Site) -> Silero:
    return Silero()


KIND = Kind("Silero VAD v6", _start)
