"""How far two raters agree."""

from collections import Counter
from collections.abc import Hashable, Sequence


def cohens_kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> float | None:
    """Of their labels for the same items. None where chance alone would make them agree on all."""
    n, agreed = len(first), sum(a == b for a, b in zip(first, second, strict=True))
    seconds = Counter(second)
    by_chance = sum(count * seconds[label] for label, count in Counter(first).items())
    return (n * agreed - by_chance) / (n * n - by_chance) if n > 1 and by_chance < n * n else None
