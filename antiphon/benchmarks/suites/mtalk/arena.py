"""The pairwise arena: judges' verdicts and people's votes, as ratings, biases and agreement."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import Field

from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.scores import Figure, Published, Scores, Table, exact, share
from antiphon.benchmarks.statistics import bootstrap, cohens_kappa
from antiphon.benchmarks.suite import Flags
from antiphon.benchmarks.suites.mtalk import published
from antiphon.benchmarks.suites.mtalk.bias import bias_figures
from antiphon.benchmarks.suites.mtalk.dialogues import TIERS, Dialogue
from antiphon.benchmarks.suites.mtalk.elo import OVERALL, START, Game, standings
from antiphon.benchmarks.suites.mtalk.judging import Panel
from antiphon.benchmarks.suites.mtalk.matches import Match, all_matches, draw
from antiphon.benchmarks.suites.mtalk.votes import Pairing, read_votes
from antiphon.benchmarks.together import together

TIE = 0.5
_SCORES = {"A": 1.0, "B": 0.0, "tie": TIE}


class Rules(Flags):
    elo_k: float = Field(published.K, gt=0, le=400, description="the most that a game moves a rating")
    ties: bool = Field(True, description="count a tie as half a win, or else leave it out, as the release does")
    pairs: int = Field(3, ge=1, description="of systems, that a judge compares on each dialogue")
    votes: tuple[Path, ...] = Field((), description="a file from `antiphon bench arena`; may be repeated")


async def hold_arena(dialogues: Sequence[Dialogue], judges: Sequence[Judge], rules: Rules, seed: int) -> Scores:
    if not (matches := all_matches(dialogues)):
        return Scores(not_run={"arena": "no two systems held the same dialogue"})
    met = {(side.system, side.id) for match in matches.values() for side in match}
    alone = Counter(dialogue.system for dialogue in dialogues if (dialogue.system, dialogue.id) not in met)
    not_run = {f"arena, {name}": f"no other system held {count} of its dialogues" for name, count in alone.items()}
    votes, counts = _peoples_games(matches, rules.votes)
    drawn = [match.pairing for match in draw(list(matches.values()), rules.pairs, seed)]
    pairings = list(dict.fromkeys([*drawn, *map(_pairing, votes)]))
    tables: list[Table] = []
    for panel in map(Panel, judges):
        sittings = dict(zip(pairings, await together(_sit(panel, matches[p]) for p in pairings), strict=True))
        games = {pairing: game for pairing, sitting in sittings.items() if (game := _both_orders(sitting))}
        rated = [games[pairing] for pairing in drawn if pairing in games]
        tally = [exact("Pairs with no verdict", len(drawn) - len(rated), len(drawn))]
        tables += _ratings(panel.name, rated, tally, rules, seed, published.JUDGES_ELO)
        tables.append(_bias(panel.name, [sittings[pairing] for pairing in drawn], seed, published.BIAS))
        if votes:
            tables.append(_agreement(panel.name, games, votes, rules, seed))
    if not votes:
        tables += [Table("Votes", counts)] if rules.votes else []
        not_run["people's Elo and kappa"] = "no person's vote on these replies is in --votes"
        return Scores(tables, not_run=not_run)
    tables += _ratings("people", votes, counts, rules, seed, published.PEOPLES_ELO)
    return Scores([*tables, _bias("people", [[vote] for vote in votes], seed, {})], not_run=not_run)


async def _sit(panel: Panel, match: Match) -> list[Game]:
    """The verdicts that came, of the two orders."""
    return [Game(*order, _SCORES[side]) for order in (match, match.swapped()) if (side := await panel.prefers(*order))]


def _both_orders(sitting: Sequence[Game]) -> Game | None:
    """A judge that changes its mind with the sides has found a tie."""
    if len(sitting) < 2:
        return None
    straight, swapped = sitting
    return Game(straight.first, straight.second, (straight.score + 1 - swapped.score) / 2)


def _pairing(game: Game) -> Pairing:
    return Match(game.first, game.second).pairing


def _peoples_games(matches: Mapping[Pairing, Match], files: Sequence[Path]) -> tuple[list[Game], list[Figure]]:
    games: dict[tuple[str, Pairing], Game] = {}
    left_out = Counter({"Damaged lines": 0})
    for file in files:
        votes, damaged = read_votes(file)
        left_out["Damaged lines"] += damaged
        for vote in votes:
            match = matches[vote.pairing].as_heard_in(vote) if vote.pairing in matches else None
            if vote.test or not match:
                left_out["Test votes" if vote.test else "Votes on other systems or replies"] += 1
            elif (vote.voter, vote.pairing) in games:
                left_out["Repeated votes"] += 1
            else:
                games[vote.voter, vote.pairing] = Game(*match, _SCORES[vote.choice])
    lines = len(games) + left_out.total()
    counts = [exact(f"{name}, left out", count, lines) for name, count in left_out.items() if count]
    return list(games.values()), [exact("Voters", len({voter for voter, _ in games}), len(games)), *counts]


def _ratings(
    rater: str, games: Sequence[Game], tally: Sequence[Figure], rules: Rules, seed: int, paper: Mapping[str, Published]
) -> Iterator[Table]:
    rows = standings([game for game in games if rules.ties or game.score != TIE], rules.elo_k, seed)
    paper = paper if rules.ties and rules.elo_k == published.K else {}
    ranked = sorted(rows, key=lambda row: (row[1], -(rows[row].value or 0), row[2]))

    def figures(kind: str, part: str | None = None) -> list[Figure]:
        chosen = [row for row in ranked if row[0] == kind and part in (None, row[1])]
        named = [(f"{row[1][:1].upper()}{row[1][1:]}: {row[2]}", row) for row in chosen]
        return [Figure(name, rows[row], "Elo", 0, paper.get(part or "", {}), START) for name, row in named]

    note = f"K is {rules.elo_k:g}, and ties {'count half' if rules.ties else 'are left out'}. n is a system's games."
    source = f"{published.SOURCE}, by {'people' if rater == 'people' else 'GPT-4o'} and among other opponents"
    tiers = [figure for tier in (OVERALL, *TIERS) for figure in figures("tier", tier)]
    yield Table(f"Elo, by {rater}", tiers, note, source)
    yield Table(f"Games, by {rater}", [*_wins(games), share("Ties", (game.score == TIE for game in games)), *tally])
    if scenarios := figures("scenario"):
        yield Table(f"Elo in each scenario, by {rater}", scenarios)


def _wins(games: Sequence[Game]) -> list[Figure]:
    won: dict[str, list[bool]] = {}
    for game in games:
        won.setdefault(game.first.system, []).append(game.score > TIE)
        won.setdefault(game.second.system, []).append(game.score < TIE)
    return [share(f"Won by {system}", won[system]) for system in sorted(won)]


def _bias(rater: str, sittings: Sequence[Sequence[Game]], seed: int, paper: Mapping[str, Published]) -> Table:
    note = "Above 0 is a leaning to the first, or to the one with more words. Ties and equal lengths are left out."
    return Table(f"Bias of {rater}", bias_figures(sittings, seed, paper), note, published.SOURCE)


def _agreement(judge: str, games: Mapping[Pairing, Game], votes: Sequence[Game], rules: Rules, seed: int) -> Table:
    """The labels are the sides as the person heard them, so that chance agreement does not depend on the names."""
    judged = [(vote, games[_pairing(vote)]) for vote in votes if _pairing(vote) in games]
    labels = [(v.score, g.score if g.first.system == v.first.system else 1 - g.score) for v, g in judged]
    labels = [pair for pair in labels if rules.ties or TIE not in pair]
    kappa = bootstrap(labels, lambda drawn: cohens_kappa(*zip(*drawn, strict=True)), seed)
    figures = [Figure("Cohen's kappa", kappa, digits=3), share("Same choice", (a == b for a, b in labels))]
    unjudged = exact("Votes on pairs with no verdict", len(votes) - len(judged), len(votes))
    return Table(f"Agreement of {judge} with people", [*figures, unjudged])
