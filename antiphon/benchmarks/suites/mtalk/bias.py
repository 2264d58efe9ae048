"""A rater's leaning to the first dialogue shown, and to the longer one."""

from collections.abc import Callable, Mapping, Sequence

from antiphon.benchmarks.scores import Figure, Published, exact, scaled, share
from antiphon.benchmarks.statistics import bootstrap, permutation_test
from antiphon.benchmarks.suites.mtalk.elo import Game


def bias_figures(sittings: Sequence[Sequence[Game]], seed: int, published: Mapping[str, Published]) -> list[Figure]:
    """A sitting holds the choices that depend on each other: a judge's two orders of one pair, or a person's vote."""
    figures = []
    kinds: list[tuple[str, str, str, Callable[[Game], int]]] = [
        ("Position", "first", "second", _for_the_first),
        ("Length", "longer", "shorter", _for_the_longer),
    ]
    for name, one, other, leaning in kinds:
        groups = [signs for games in sittings if (signs := [sign for sign in map(leaning, games) if sign])]
        signs = [sign for group in groups for sign in group]
        bias = bootstrap(groups, lambda drawn: sum(map(sum, drawn)) / sum(map(len, drawn)), seed)
        test = permutation_test(map(sum, groups), seed)
        figures += [
            share(f"Chose the {one}", (sign > 0 for sign in signs)),
            share(f"Chose the {other}", (sign < 0 for sign in signs)),
            Figure(f"{name} bias", scaled(bias, 100), "points", 1, published.get(name, {})),
            exact(f"{name} bias, p", test.p if test else None, len(groups), digits=4),
        ]
    return figures


def _for_the_first(game: Game) -> int:
    return round(2 * game.score - 1)


def _for_the_longer(game: Game) -> int:
    first, second = game.first.words, game.second.words
    return _for_the_first(game) * ((first > second) - (first < second))
