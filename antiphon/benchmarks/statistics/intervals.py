"""Estimates with their 95% intervals."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import stats

from antiphon.benchmarks.statistics.spread import Values, as_values, varies

RESAMPLES = 2000
VALUES_AT_ONCE = 1_000_000  # bounds the memory of a bootstrap

Item = TypeVar("Item")
Name = TypeVar("Name")


@dataclass(frozen=True)
class Estimate:
    """With no items there is no value. A bootstrap of one item, or of equal ones, has a value and no interval."""

    value: float | None
    low: float | None
    high: float | None
    n: int


def share_interval(successes: int, total: int) -> Estimate:
    """From 0 to 1, with Wilson's interval."""
    if not total:
        return Estimate(None, None, None, 0)
    low, high = stats.binomtest(successes, total).proportion_ci(method="wilson")
    return Estimate(successes / total, float(low), float(high), total)


def mean_interval(values: Iterable[float], seed: int) -> Estimate:
    return _of_values(as_values(values), np.mean, seed)


def percentile_interval(values: Iterable[float], rank: float, seed: int) -> Estimate:
    """`rank` is from 0 to 100."""
    return _of_values(as_values(values), partial(np.percentile, q=rank), seed)


def bootstrap(
    items: Sequence[Item], statistic: Callable[[Sequence[Item]], float | None], seed: int, resamples: int = RESAMPLES
) -> Estimate:
    """Of any statistic. Whole items are drawn, so the turns of one dialogue can stay together."""
    estimates = bootstrap_each(items, lambda drawn: {"": statistic(drawn)}, seed, resamples)
    return estimates.get("", Estimate(None, None, None, 0))


def bootstrap_each(
    items: Sequence[Item],
    statistics: Callable[[Sequence[Item]], Mapping[Name, float | None]],
    seed: int,
    resamples: int = RESAMPLES,
) -> dict[Name, Estimate]:
    """Of several computed together, such as ratings. A draw that leaves one undefined is not counted for it."""
    if not items:
        return {}
    drawn: defaultdict[Name, list[float]] = defaultdict(list)
    random = np.random.default_rng(seed)
    for _ in range(resamples):
        for name, value in statistics([items[i] for i in random.integers(len(items), size=len(items))]).items():
            if value is not None and math.isfinite(value):
                drawn[name].append(value)
    return {name: _estimate(value, as_values(drawn[name]), len(items)) for name, value in statistics(items).items()}


def _of_values(values: Values, statistic: Callable[..., Any], seed: int) -> Estimate:
    if not varies(values):
        return Estimate(float(values[0]) if len(values) else None, None, None, len(values))
    result = stats.bootstrap(
        (np.sort(values),),  # calls finish in any order, which must not move the interval
        statistic,
        n_resamples=RESAMPLES,
        batch=max(1, VALUES_AT_ONCE // len(values)),
        vectorized=True,
        method="percentile",
        rng=np.random.default_rng(seed),
    )
    return _estimate(statistic(values), result.bootstrap_distribution, len(values))


def _estimate(value: float | None, drawn: Values, n: int) -> Estimate:
    if value is None or not math.isfinite(value):
        return Estimate(None, None, None, n)
    if not varies(drawn):
        return Estimate(float(value), None, None, n)
    low, high = np.percentile(drawn, [2.5, 97.5])
    return Estimate(float(value), float(low), float(high), n)
