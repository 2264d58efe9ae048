"""Two-sided tests. A paired test takes the differences, so that outliers among them can be dropped first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from antiphon.benchmarks.statistics.intervals import VALUES_AT_ONCE
from antiphon.benchmarks.statistics.spread import as_values, varies

SHUFFLES = 10_000


@dataclass(frozen=True)
class Significance:
    statistic: float
    p: float
    n: int
    effect: float | None = None  # in standard deviations


def paired_t(differences: Iterable[float]) -> Significance | None:
    """The effect is d_z: the mean difference over the differences' standard deviation."""
    if not varies(values := as_values(differences)):
        return None
    t, p = stats.ttest_1samp(values, 0)
    return Significance(float(t), float(p), len(values), float(values.mean() / values.std(ddof=1)))


def wilcoxon(differences: Iterable[float]) -> Significance | None:
    """Differences of zero are left out, and `n` counts the rest."""
    values = as_values(differences)
    if len(values := values[values != 0]) < 2:
        return None
    w, p = stats.wilcoxon(values)
    return Significance(float(w), float(p), len(values))


def kruskal_wallis(groups: Iterable[Iterable[float]]) -> Significance | None:
    """Empty groups are left out."""
    filled = [values for values in map(as_values, groups) if len(values)]
    if len(filled) < 2 or not varies(together := np.concatenate(filled)):
        return None
    h, p = stats.kruskal(*filled)
    return Significance(float(h), float(p), len(together))


def mann_whitney(first: Iterable[float], second: Iterable[float]) -> Significance | None:
    """The effect is Cohen's d of the first over the second, with their pooled standard deviation."""
    a, b = as_values(first), as_values(second)
    if not (len(a) and len(b) and varies(np.concatenate([a, b]))):
        return None
    u, p = stats.mannwhitneyu(a, b)
    n, effect = len(a) + len(b), None
    if varies(a) or varies(b):
        effect = float((a.mean() - b.mean()) / np.sqrt((len(a) * a.var() + len(b) * b.var()) / (n - 2)))
    return Significance(float(u), float(p), n, effect)


def permutation_test(differences: Iterable[float], seed: int, shuffles: int = SHUFFLES) -> Significance | None:
    """Whether their mean is 0. A vote is +1 or -1, and then the mean is the bias to one side.

    `p` is the share of random flips of their signs that give a mean at least as far from 0. As in MTalk-Bench, the
    observed signs are not counted among the flips, so it can be 0.
    """
    values = np.sort(as_values(differences))
    if len(values) < 2 or not values.any():
        return None
    random, batch = np.random.default_rng(seed), max(1, VALUES_AT_ONCE // len(values))
    observed, as_far = abs(values.sum()), 0
    for done in range(0, shuffles, batch):
        sums = np.abs(random.choice([-1.0, 1.0], (min(batch, shuffles - done), len(values))) @ values)
        as_far += int(((sums >= observed) | np.isclose(sums, observed, atol=0)).sum())
    return Significance(float(values.mean()), as_far / shuffles, len(values))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted for there being several, in the order given. A test that could not be made does not count."""
    rising = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(rising):
        adjusted[place] = highest = max(highest, min(1.0, p * (len(rising) - rank)))
    return adjusted
