"""What a condition costs, over the texts that were also scored without it."""

from collections.abc import Mapping, Sequence

from antiphon.benchmarks.scores import Figure, mean
from antiphon.benchmarks.statistics import bootstrap

Marks = Mapping[str, float]  # by text
Pair = tuple[float, float]  # without the condition, and with it


def paired(without: Marks, under: Marks) -> list[Pair]:
    return [(without[text_id], mark) for text_id, mark in under.items() if text_id in without]


def loss(name: str, pairs: Sequence[Pair], seed: int, unit: str = "", digits: int = 2) -> Figure:
    return mean(name, (without - under for without, under in pairs), seed, unit, digits)


def relative_loss(name: str, pairs: Sequence[Pair], seed: int) -> Figure:
    """Of the means, in percent."""

    def lost(drawn: Sequence[Pair]) -> float | None:
        without, under = map(sum, zip(*drawn, strict=True))
        return 100 * (without - under) / without if without else None

    return Figure(name, bootstrap(pairs, lost, seed), "%", 1)
