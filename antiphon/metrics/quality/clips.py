"""The audio of each turn, in pieces that a model can take. The recording is never held whole."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from antiphon.audio import Audio, Samples, decibels, join
from antiphon.audio.files import stream_audio
from antiphon.audio.hops import RATE
from antiphon.engines.asr import MAX_SECONDS
from antiphon.metrics.quality.running import Skip
from antiphon.metrics.quality.turns import Turn

MARGIN_S = 0.1  # a detector's limits can cut into a soft first or last sound
SILENT_DB = -70
_LONGEST, _STEP = MAX_SECONDS * RATE, RATE // 10


def clips(recording: Path, turns: Sequence[Turn]) -> Iterator[tuple[int, Audio]]:
    """Each piece that has sound, with the index of its turn. The turns must be in order of their start."""
    for channel, side in enumerate(["user", "agent"]):
        tape = _Tape(block[:, channel] for block, _ in stream_audio(recording, RATE))
        for index, turn in enumerate(turns):
            if turn.side == side and turn.end > turn.start:
                for piece in tape.pieces(round((turn.start - MARGIN_S) * RATE), round((turn.end + MARGIN_S) * RATE)):
                    if len(piece) >= _STEP and decibels(piece) > SILENT_DB:
                        yield index, Audio(piece, RATE)


def mean_over_turns(recording: Path, turns: Sequence[Turn], rate: Callable[[Audio], Sequence[float]]) -> list[float]:
    """Every turn counts the same, and within a turn its pieces count by their length."""
    scores, lengths = defaultdict(list), defaultdict(list)
    for index, clip in clips(recording, turns):
        scores[index].append(rate(clip))
        lengths[index].append(clip.seconds)
    if not scores:
        raise Skip("the turns to rate have no sound")
    by_turn = [np.average(scores[index], 0, lengths[index]) for index in scores]
    return [float(score) for score in np.mean(by_turn, 0)]


class _Tape:
    """One channel, read forwards only: a recording that was cut off has no length and cannot be sought in."""

    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks, self._held, self._place = blocks, join([]), 0

    def pieces(self, first: int, last: int) -> Iterator[Samples]:
        while self._place < first and len(skipped := self._peek(min(first - self._place, _LONGEST))):
            self._advance(len(skipped))
        while self._place < last and len(piece := self._peek(min(last - self._place, _LONGEST + 1))):
            if len(piece) > _LONGEST:
                piece = piece[: _quiet_place(piece)]
            self._advance(len(piece))
            yield piece

    def _peek(self, count: int) -> Samples:
        parts, held = [self._held], len(self._held)
        while held < count and (block := next(self._blocks, None)) is not None:
            parts.append(block)
            held += len(block)
        self._held = join(parts)
        return self._held[:count]

    def _advance(self, count: int) -> None:
        self._held, self._place = self._held[count:], self._place + count


def _quiet_place(samples: Samples) -> int:
    """The middle of the quietest step in the last third of a longest piece."""
    starts = range(_LONGEST * 2 // 3, _LONGEST, _STEP)
    return min(starts, key=lambda start: decibels(samples[start : start + _STEP])) + _STEP // 2
