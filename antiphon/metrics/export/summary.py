"""Ratings and reply gaps for each system."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from antiphon.metrics.export.replies import Reply
from antiphon.metrics.export.selection import Tally
from antiphon.metrics.ratings import BEST, WORST
from antiphon.printable import printable

COLUMNS = (
    *("system", "calls", "replies", "timed_replies", "median_gap_ms"),
    *("question", "ratings", "rated_calls", "mean", "low", "high"),
)
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Opinion:
    question: str
    ratings: int
    rated_calls: int
    mean: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class System:
    system: str
    calls: int
    replies: int
    timed_replies: int
    median_gap_ms: int | None
    opinions: list[Opinion]


def by_system(replies: Sequence[Reply]) -> list[System]:
    groups: defaultdict[str, list[Reply]] = defaultdict(list)
    for reply in replies:
        groups[reply.system].append(reply)
    return [_system(name, groups[name]) for name in sorted(groups)]


def _system(name: str, replies: Sequence[Reply]) -> System:
    gaps = [reply.gap for reply in replies if reply.gap is not None]
    scores: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for reply in replies:
        for question, score in reply.scores.items():
            scores[question][reply.call].append(score)
    return System(
        name,
        len({reply.call for reply in replies}),
        len(replies),
        len(gaps),
        round(1000 * statistics.median(gaps)) if gaps else None,
        [_opinion(question, list(scores[question].values())) for question in sorted(scores)],
    )


def _opinion(question: str, calls: Sequence[Sequence[int]]) -> Opinion:
    """One caller's ratings are not independent, so the standard error is clustered by call."""
    count, clusters = sum(map(len, calls)), len(calls)
    mean = sum(map(sum, calls)) / count
    by_call = sum((sum(scores) - mean * len(scores)) ** 2 for scores in calls)
    by_rating = sum((score - mean) ** 2 for scores in calls for score in scores)
    squares = max(by_call, by_rating)  # a few calls can agree by chance
    if clusters < 2 or not squares:
        return Opinion(question, count, clusters, round(mean, 3))
    margin = _student_t(clusters - 1) * math.sqrt(squares * clusters / (clusters - 1)) / count
    low, high = max(float(WORST), mean - margin), min(float(BEST), mean + margin)
    return Opinion(question, count, clusters, round(mean, 3), round(low, 3), round(high, 3))


def _student_t(freedom: int) -> float:
    """The two-sided critical value. With t = sqrt(freedom) * tan(a), the density of a is cos(a) ** (freedom - 1)."""
    angles = np.linspace(0, math.pi / 2, 100_000)
    density = np.cos(angles) ** (freedom - 1)
    mass = np.cumsum(density[1:] + density[:-1])
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * mass[-1], mass, angles[1:]))


def rows(systems: Sequence[System]) -> Iterator[dict[str, object]]:
    for system in map(asdict, systems):
        yield from (system | opinion for opinion in system["opinions"] or [{}])


def as_text(systems: Sequence[System], tally: Tally) -> str:
    return "\n\n".join("\n".join(lines) for lines in [tally.lines(), *map(_lines, systems)])


def _lines(system: System) -> Iterator[str]:
    gap = "not measured" if system.median_gap_ms is None else f"{system.median_gap_ms} ms (n={system.timed_replies})"
    yield printable(system.system)
    yield f"  calls: {system.calls}, replies: {system.replies}, median reply gap: {gap}"
    width = max((len(opinion.question) for opinion in system.opinions), default=0)
    for opinion in system.opinions:
        interval = (
            f"no interval from {'one call' if opinion.rated_calls == 1 else 'ratings that are all equal'}"
            if opinion.low is None
            else f"{CONFIDENCE:.0%} interval {opinion.low:.2f} to {opinion.high:.2f}, from {opinion.rated_calls} calls"
        )
        yield f"  {opinion.question:{width}}  mean {opinion.mean:.2f} (n={opinion.ratings}), {interval}"
    if not system.opinions:
        yield "  no ratings"
