"""Who meets whom: two systems that held the same dialogue."""

import itertools
import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from antiphon.benchmarks.grouping import grouped
from antiphon.benchmarks.suites.mtalk.dialogues import Dialogue
from antiphon.benchmarks.suites.mtalk.votes import Pairing, Vote


class Match(NamedTuple):
    first: Dialogue
    second: Dialogue

    @property
    def pairing(self) -> Pairing:
        return self.first.id, frozenset(side.system for side in self)

    def swapped(self) -> "Match":
        return Match(self.second, self.first)

    def as_heard_in(self, vote: Vote) -> "Match | None":
        """In the vote's order. None if the replies have changed since."""
        match = self if self.first.system == vote.a.system else self.swapped()
        return match if (match.first.digest, match.second.digest) == (vote.a.replies, vote.b.replies) else None


def all_matches(dialogues: Sequence[Dialogue]) -> dict[Pairing, Match]:
    """In an order that does not depend on the order of the folders."""
    held = grouped(sorted(dialogues, key=lambda each: (each.id, each.system)), lambda each: each.id)
    matches = (Match(*pair) for same in held.values() for pair in itertools.combinations(same, 2))
    return {match.pairing: match for match in matches if len(match.first.replies) == len(match.second.replies)}


def draw(matches: Sequence[Match], each: int, seed: int) -> list[Match]:
    """`each` for every dialogue, between the systems that have so far played and met the least."""
    chance, drawn = random.Random(seed), []
    played, met = Counter[str](), Counter[frozenset[str]]()
    for _, same in itertools.groupby(matches, lambda match: match.first.id):
        chance.shuffle(left := list(same))
        for _ in range(min(each, len(left))):
            busy = [(met[match.pairing[1]], sum(played[side.system] for side in match)) for match in left]
            drawn.append(match := left.pop(busy.index(min(busy))))
            played.update(match.pairing[1])
            met[match.pairing[1]] += 1
    return drawn
