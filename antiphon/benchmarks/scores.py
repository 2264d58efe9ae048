"""What a scorer returns: plain data, which the reports show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from antiphon.benchmarks.statistics import Estimate, mean_interval, percentile_interval, share_interval

Published = Mapping[str, float]  # by system, in the figure's own unit


@dataclass(frozen=True)
class Figure:
    """Runs are compared by table's title and figure's name. A table's figures of one unit are plotted to one scale."""

    name: str
    estimate: Estimate
    unit: str = ""
    digits: int = 2
    published: Published = field(default_factory=dict)
    origin: float = 0.0  # its plot includes this value


@dataclass(frozen=True)
class Table:
    title: str
    figures: Sequence[Figure]
    note: str = ""
    source: str = ""  # of the published figures; it is shown only where they are


@dataclass(frozen=True)
class Example:
    """An item that is worth listening to."""

    item: str
    why: str
    texts: Mapping[str, str] = field(default_factory=dict)  # such as "Asked" and "Reply"
    audio: Sequence[Path] = ()  # one stereo file, as `Run.recording` gives, or the user's and the agent's mono files


@dataclass(frozen=True)
class Scores:
    """Published figures belong in `Figure.published` and never in a note, so that a starter set's report omits them."""

    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    not_run: Mapping[str, str] = field(default_factory=dict)  # what, and why not
    worst: Sequence[Example] = ()  # the worst first; a page shows ten


def share(name: str, hits: Iterable[bool], published: Published | None = None) -> Figure:
    """In percent."""
    flags = list(hits)
    return Figure(name, scaled(share_interval(sum(flags), len(flags)), 100), "%", 1, published or {})


def mean(
    name: str, values: Iterable[float], seed: int, unit: str = "", digits: int = 2, published: Published | None = None
) -> Figure:
    return Figure(name, mean_interval(list(values), seed), unit, digits, published or {})


def times(name: str, milliseconds: Iterable[float], seed: int) -> list[Figure]:
    """The median and the 95th percentile."""
    values = list(milliseconds)
    return [Figure(f"{name} p{rank}", percentile_interval(values, rank, seed), "ms", 0) for rank in (50, 95)]


def exact(name: str, value: float | None, n: int, unit: str = "", digits: int = 0) -> Figure:
    """With no interval: a count, or a test's statistic or p-value."""
    return Figure(name, Estimate(value, None, None, n), unit, digits)


def scaled(estimate: Estimate, factor: float) -> Estimate:
    value, low, high = (None if x is None else x * factor for x in (estimate.value, estimate.low, estimate.high))
    return replace(estimate, value=value, low=low, high=high)
