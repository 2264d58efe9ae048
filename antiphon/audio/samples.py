"""Mono audio that knows its rate, and conversion between rates."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Audio:
    samples: Samples  # mono, in [-1, 1]
    rate: int

    @classmethod
    def silence(cls, seconds: float, rate: int) -> "Audio":
        return cls(np.zeros(round(seconds * rate), np.float32), rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at(self, rate: int) -> Samples:
        """The samples, for code that works at one rate only."""
        if rate != self.rate:
            raise ValueError(f"expected audio at {rate} Hz, got {self.rate} Hz")
        return self.samples

    def resampled(self, rate: int) -> "Audio":
        """A whole clip at another rate. A stream needs a `Resampler`."""
        return self if rate == self.rate else Audio(soxr.resample(self.samples, self.rate, rate), rate)


class Resampler:
    """Converts one stream, with the same result however the stream is cut into chunks."""

    def __init__(self, source_rate: int, target_rate: int) -> None:
        self.source_rate, self.target_rate = source_rate, target_rate
        self._stream = soxr.ResampleStream(source_rate, target_rate, 1, dtype="float32")

    def push(self, audio: Audio, *, last: bool = False) -> Audio:
        samples = self._stream.resample_chunk(audio.at(self.source_rate), last=last)
        if last:
            self._stream.clear()
        return Audio(samples, self.target_rate)
