"""Mono audio that knows its rate, and conversion between rates."""

import contextlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import av
import av.filter
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

_NOTHING = np.zeros(0, np.float32)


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
        self._filter: av.filter.Graph | None = None

    def push(self, audio: Audio, *, last: bool = False) -> Audio:
        samples = audio.at(self.source_rate)
        if self.source_rate == self.target_rate:
            return audio
        graph = self._filter = self._filter or self._new_filter()
        if len(samples):
            frame = av.AudioFrame("flt", "mono", len(samples))
            frame.sample_rate = self.source_rate
            frame.planes[0].update(np.asarray(samples, np.float32).tobytes())
            graph.push(frame)
        if last:
            graph.push(None)
            self._filter = None
        chunks: list[Samples] = []
        with contextlib.suppress(av.BlockingIOError, av.EOFError):
            while last or not chunks:  # a frame in gives one frame out, and only the end gives more
                made: Any = graph.pull()
                chunks.append(np.frombuffer(bytearray(made.planes[0]), np.float32, made.samples))
        return Audio(chunks[0] if len(chunks) == 1 else join(chunks), self.target_rate)

    def _new_filter(self) -> av.filter.Graph:
        """`av.AudioResampler` is this too, but pulls once more at every frame, which costs an exception."""
        graph = av.filter.Graph()
        graph.threads = 1  # or each stream gets a pool of them, which it never uses
        graph.link_nodes(
            graph.add("abuffer", sample_rate=str(self.source_rate), sample_fmt="flt", channel_layout="mono"),
            graph.add("aformat", sample_rates=str(self.target_rate), sample_fmts="flt"),
            graph.add("abuffersink"),
        ).configure()
        return graph


def join(chunks: Iterable[NDArray[Any]]) -> Samples:
    return np.concatenate([_NOTHING, *chunks], dtype=np.float32)


def decibels(samples: NDArray[np.floating[Any]]) -> float:
    """The mean power against full scale; -100 for digital silence."""
    return in_decibels(power(samples))


def power(samples: NDArray[np.floating[Any]]) -> float:
    return float(samples.dot(samples)) / len(samples)


def in_decibels(mean_power: float) -> float:
    return 10 * math.log10(mean_power + 1e-10)
