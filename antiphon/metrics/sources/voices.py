"""When each side speaks in a recording that has no timeline.

Silero tells speech from other sounds, but starts late and lets go slowly, so the level sets the edges.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from antiphon.audio import Samples
from antiphon.audio.hops import RATE
from antiphon.engines.vad.silero import FRAME, Silero
from antiphon.errors import InputError
from antiphon.metrics.sources.recording import SIDES, Recording
from antiphon.metrics.sources.tracks import Tracks
from antiphon.metrics.turn_taking import IPU_SILENCE_S, Span

_STEP = 128  # samples: 8 ms
_SURE, _LIKELY = 0.5, 0.3  # a stretch is speech if Silero is sure somewhere in it, and lasts while it is likely
_LOOK_BACK_STEPS = 12
_CLICK_STEPS = 3
_ABOVE_ROOM_DB = 8
_BELOW_PEAK_DB = (40, 15)  # the edge of a voice lies between these, however quiet or loud the room is
_ECHO_STEPS = 32  # by which crosstalk may trail its source
_LOUDEST_LEAK_DB, _ABOVE_LEAK_DB = -8, 6
_SAME_SOUND = 1e-3  # of the power, in the difference between the channels

Steps = NDArray[Any]


def listen_to(tracks: Tracks) -> Recording:
    silero = Silero()
    channels = [_Channel(side, silero) for side in SIDES]
    seconds = power = difference = 0.0
    with ThreadPoolExecutor(len(channels)) as pool:
        for block in tracks.blocks():
            list(pool.map(_Channel.hear, channels, block.T))
            for channel, other in zip(channels, reversed(channels), strict=True):
                channel.note_speech(seconds, other)
            seconds += len(block) / RATE
            power += float(np.square(block).sum())
            difference += float(np.square(block[:, 0] - block[:, 1]).sum())
    if difference < _SAME_SOUND * power:
        raise InputError(f"{tracks.files[-1]}: both channels hold the same sound, so the sides cannot be told apart")
    spans = [span for channel in channels for span in channel.spans]
    return Recording(tracks.files[0].stem, "audio", seconds, SIDES, spans, tracks)


class _Channel:
    """Its arrays describe the latest block, step by step."""

    def __init__(self, side: str, silero: Silero) -> None:
        self.spans: list[Span] = []
        self._side, self._vad = side, silero.open()
        self._speech: Steps = np.zeros(0)
        self._level: Steps = np.full(_ECHO_STEPS, -100.0)
        self._held = self._level  # the highest level of the last `_ECHO_STEPS`
        self._quieter_by = np.zeros(101, np.int64)  # steps of the other's speech so far, by decibels

    def hear(self, samples: Samples) -> None:
        samples = np.pad(samples, (0, -len(samples) % FRAME))
        self._speech = self._vad.each_frame(samples).repeat(FRAME // _STEP)
        level = 10 * np.log10(samples.reshape(-1, _STEP).var(axis=1) + 1e-10)
        recent = np.concatenate([self._level[-_ECHO_STEPS:], level])
        self._level, self._held = level, sliding_window_view(recent, _ECHO_STEPS + 1).max(axis=1)

    def note_speech(self, block_start: float, other: "_Channel") -> None:
        for first, last in _runs(self._voiced() & ~self._crosstalk(other)):
            if last - first > _CLICK_STEPS:
                start, end = (block_start + step * _STEP / RATE for step in (first, last))
                if self.spans and start - self.spans[-1].end < IPU_SILENCE_S:  # keeps the list short
                    start = self.spans.pop().start
                self.spans.append(Span(start, end, self._side))

    def _voiced(self) -> Steps:
        voiced = np.zeros(len(self._level), bool)
        room = np.percentile(self._level, 10)
        for first, last in _runs(self._speech > _LIKELY):
            if self._speech[first:last].max() > _SURE:
                stretch = slice(max(0, first - _LOOK_BACK_STEPS), last)
                level = self._level[stretch]
                lowest, highest = level.max() - _BELOW_PEAK_DB
                voiced[stretch] |= level > np.clip(room + _ABOVE_ROOM_DB, lowest, highest)
        return voiced

    def _crosstalk(self, other: "_Channel") -> Steps:
        """People mostly speak alone, so this channel's usual level under the other's speech is what leaks into it."""
        quieter = (other._held - self._held)[(other._speech > _SURE) & (other._held > self._held)]
        self._quieter_by += np.bincount(quieter.clip(0, 100).astype(int), minlength=len(self._quieter_by))
        leak = -np.searchsorted(self._quieter_by.cumsum(), self._quieter_by.sum() / 2)
        return np.asarray((leak <= _LOUDEST_LEAK_DB) & (self._level < other._held + leak + _ABOVE_LEAK_DB))


def _runs(mask: Steps) -> Iterator[list[int]]:
    yield from np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
