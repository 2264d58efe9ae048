"""Deals a scenario's clips out into items."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from antiphon.audio.manifest import Listing
from antiphon.benchmarks.runs import Item
from antiphon.benchmarks.suites.turns.scenarios import BY_NAME, sample
from antiphon.benchmarks.suites.turns.trial import ATTEMPTS
from antiphon.errors import InputError


@dataclass(frozen=True)
class Deal:
    clips: list[Listing]
    openers: list[Listing]

    def item(self, scenario: str, number: int) -> Item:
        listings = self.clips + self.openers
        files = {str(place): listing.file for place, listing in enumerate(listings)}
        labels = [each.model_dump(mode="json", exclude_defaults=True) | {"file": each.file.name} for each in listings]
        return Item(f"{scenario} {number}", scenario, files, {"labels": labels})


def deal(name: str, listings: list[Listing], *, limit: int | None, callers: int, seed: int) -> list[Deal]:
    """Empty if the scenario lacks clips. A bad clip becomes an item by itself, and so spoils no call."""
    scenario = BY_NAME[name]
    wanted = (limit or scenario.default_clips) * (callers if scenario.crowded else 1)
    good: list[Listing] = []
    bad: list[Listing] = []
    for listing in scenario.choose(listings, wanted, seed):
        (good if _is_readable(listing) else bad).append(listing)
    if scenario.crowded:
        batches = [list(itertools.islice(itertools.cycle(good), wanted))] if good else []
    else:
        batches = [good[first : first + scenario.turns] for first in range(0, len(good), scenario.turns)]
    batches += [[listing] for listing in bad]
    if not scenario.opened:
        return [Deal(batch, []) for batch in batches]
    openers = list(itertools.islice(itertools.cycle(_openers(listings, seed)), len(batches) + ATTEMPTS))
    return [Deal(batch, openers[number : number + ATTEMPTS]) for number, batch in enumerate(batches) if openers]


def _openers(listings: list[Listing], seed: int) -> Iterator[Listing]:
    """Reversed, so that a question is seldom interrupted by itself."""
    return filter(_is_readable, reversed(sample("question", listings, len(listings), seed)))


def _is_readable(listing: Listing) -> bool:
    try:
        listing.load()
    except InputError:
        return False
    return True
