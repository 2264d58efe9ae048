"""Mono audio that knows its rate, and conversion between rates."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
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
        return Resampler(self.rate, rate).push(self, last=True)


class Resampler:
    """Converts one stream, with the same result however the stream is cut into chunks.

    FFmpeg's filter holds back 1 to 2 ms. soxr's holds back 21 ms from 24 kHz and 63 ms from 8 kHz.
    """

    def __init__(self, source_rate: int, target_rate: int) -> None:
        self.source_rate, self.target_rate = source_rate, target_rate
        self._filter = av.AudioResampler("flt", "mono", target_rate)

    def push(self, audio: Audio, *, last: bool = False) -> Audio:
        samples = audio.at(self.source_rate)
        if self.source_rate == self.target_rate:
            return audio
        frames = []
        if len(samples):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "flt", "mono")
            frame.sample_rate = self.source_rate
            frames += self._filter.resample(frame)
        if last:
            frames += self._filter.resample(None)
            self._filter = av.AudioResampler("flt", "mono", self.target_rate)
        return Audio(join([frame.to_ndarray()[0] for frame in frames]), self.target_rate)


def join(chunks: Iterable[NDArray[Any]]) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *chunks], dtype=np.float32)


def decibels(samples: NDArray[np.floating[Any]]) -> float:
    """The mean power against full scale; -100 for digital silence."""
    return 10 * math.log10(float(samples @ samples) / len(samples) + 1e-10)
