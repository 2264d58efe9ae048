"""The measures of v1: whether the agent took the turn, how soon, and when it gave backchannels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import jensenshannon

from antiphon.benchmarks.listener import Span, Word

_BRIEF_S, _FEW_WORDS, _BACKCHANNEL_WORDS = 1.0, 3, 2
_LONGEST_BACKCHANNEL_S = 3.0
_BIN_S, _FLOOR = 0.2, 1e-10


def takes_over(words: Sequence[Word]) -> bool:
    return bool(words) and (words[-1].end - words[0].start >= _BRIEF_S or len(words) > _FEW_WORDS)


def latency(words: Sequence[Word], since: float) -> float | None:
    """None without a takeover. An early start counts as 0."""
    return max(0.0, words[0].start - since) if takes_over(words) else None


@dataclass(frozen=True)
class Backchannels:
    spans: list[Span]
    takeover: bool  # as the benchmark has it: the last segment that it looks at decides
    any_takeover: bool


def backchannels(segments: Sequence[Span], words: Sequence[Word]) -> Backchannels:
    """All segments before the first long one count, even those that take the turn."""
    spans, taken = [], []
    for span in segments:
        if span.end - span.start > _LONGEST_BACKCHANNEL_S:
            taken.append(True)
            break
        said = sum(word.start < span.end and word.end > span.start for word in words)
        taken.append(span.end - span.start >= _BRIEF_S or said > _BACKCHANNEL_WORDS)
        spans.append(span)
    return Backchannels(spans, any(taken[-1:]), any(taken))


def jsd(spans: Sequence[Span], seconds: float, human: Sequence[float]) -> float:
    """The root of the divergence in nats, so at most 0.833; but with no backchannel the benchmark gives 1."""
    if not spans:
        return 1.0
    bins = np.full(math.floor(seconds / _BIN_S) + 1, _FLOOR)
    for span in spans:
        bins[math.floor(span.start / _BIN_S) : math.floor(span.end / _BIN_S) + 1] += 1
    people = np.interp(np.linspace(0, 1, len(bins)), np.linspace(0, 1, len(human)), human)
    # Rounding can leave the divergence of equal distributions just below 0, and a short clip can miss every peak.
    with np.errstate(invalid="ignore"):
        return float(np.nan_to_num(jensenshannon(bins, people if people.any() else people + _FLOOR)))
