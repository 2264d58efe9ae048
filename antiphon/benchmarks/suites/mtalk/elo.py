"""Elo ratings from games, with intervals from resampled dialogues."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from antiphon.benchmarks.statistics import Estimate, bootstrap_each
from antiphon.benchmarks.suites.mtalk.dialogues import Dialogue

START, OVERALL = 1000.0, "overall"
Row = tuple[str, str, str]  # "tier" or "scenario", which one, and the system


@dataclass(frozen=True)
class Game:
    first: Dialogue
    second: Dialogue
    score: float  # of the first: 1, 0, or a half for a tie


def elo(games: Iterable[Game], k: float) -> dict[str, float]:
    ratings: dict[str, float] = {}
    for game in games:
        first, second = ratings.get(game.first.system, START), ratings.get(game.second.system, START)
        gain = k * (game.score - 1 / (1 + 10 ** ((second - first) / 400)))
        ratings[game.first.system], ratings[game.second.system] = first + gain, second - gain
    return ratings


def standings(games: Sequence[Game], k: float, seed: int) -> dict[Row, Estimate]:
    """Order matters to Elo, so the dialogues are shuffled by the seed. `n` counts a system's games."""
    of_dialogue: defaultdict[str, list[Game]] = defaultdict(list)
    played: Counter[Row] = Counter()
    for game in games:
        of_dialogue[game.first.number].append(game)  # its tiers share their words, and are drawn together
        for side in (game.first, game.second):
            played.update((*part, side.system) for part in [("tier", OVERALL), *_parts(game)])
    dialogues = [of_dialogue[name] for name in sorted(of_dialogue)]
    random.Random(seed).shuffle(dialogues)
    estimates = bootstrap_each(dialogues, lambda drawn: _ratings(drawn, k), seed)
    # Drawing a part's only dialogue again and again would make an interval out of nothing.
    sources = Counter(row for its in dialogues for row in _ratings([its], k))
    return {
        row: replace(estimate, n=played[row]) if sources[row] > 1 else Estimate(estimate.value, None, None, played[row])
        for row, estimate in estimates.items()
    }


def _ratings(dialogues: Sequence[Sequence[Game]], k: float) -> dict[Row, float]:
    """Each tier and scenario is an arena of its own. Overall is the mean of the tiers in which a system played."""
    parts: defaultdict[tuple[str, str], list[Game]] = defaultdict(list)
    for games in dialogues:
        for game in games:
            for part in _parts(game):
                parts[part].append(game)
    rows = {(*part, system): rating for part, games in parts.items() for system, rating in elo(games, k).items()}
    tiers: defaultdict[str, list[float]] = defaultdict(list)
    for (kind, _, system), rating in rows.items():
        if kind == "tier":
            tiers[system].append(rating)
    return {("tier", OVERALL, system): fmean(ratings) for system, ratings in tiers.items()} | rows


def _parts(game: Game) -> list[tuple[str, str]]:
    return [("tier", game.first.tier), *([("scenario", game.first.scenario)] if game.first.scenario else [])]
