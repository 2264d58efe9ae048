"""The suite's loader, protocol and scorer."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from antiphon.audio.manifest import Clip, Listing, list_clips
from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.runs import Dataset, Item, Result, Run
from antiphon.benchmarks.scores import Scores
from antiphon.benchmarks.suite import Flags, Suite
from antiphon.benchmarks.suites.turns import figures, results
from antiphon.benchmarks.suites.turns.items import Deal, deal
from antiphon.benchmarks.suites.turns.scenarios import BY_NAME
from antiphon.benchmarks.suites.turns.starter import starter_folder
from antiphon.benchmarks.suites.turns.trial import Trial
from antiphon.clients.connection import RATE

Name = Literal["latency", "hesitation", "bargein", "bargein-echo", "backchannel", "noise", "echo", "jitter", "load"]


class Options(Flags):
    scenario: tuple[Name, ...] = Field((), description="run only these; may be repeated")


class Turns(Suite):
    """reply gap, hesitation, barge-in, backchannels, noise, echo and load"""

    options: Options
    usual_calls = 4  # under load

    @property
    def items_at_once(self) -> int:
        return 1

    async def load(self, data: Path | None) -> Dataset:
        listings = list_clips(data or await asyncio.to_thread(starter_folder, self.settings))
        names: Sequence[str] = self.options.scenario
        self._deals: dict[str, Deal] = {}
        items, not_run = [], {}
        for name in dict.fromkeys(names or BY_NAME):
            deals = deal(name, listings, limit=self.limit, callers=self.calls, seed=self.seed)
            for number, dealt in enumerate(deals, 1):
                items.append(dealt.item(name, number))
                self._deals[items[-1].id] = dealt
            if not deals:
                not_run[name] = "no clips of the kinds that it needs"
        return Dataset(items, not_run)

    def choose(self, items: Sequence[Item]) -> list[Item]:
        """The limit counts clips, so the loader has applied it."""
        return list(items)

    async def play(self, item: Item, rig: Rig) -> Result:
        scenario, dealt = BY_NAME[item.group], self._deals[item.id]
        clips, openers = [await asyncio.to_thread(_load, listings) for listings in (dealt.clips, dealt.openers)]
        return {"clips": await scenario.run(Trial(rig, scenario.conditions, clips, openers, self.calls))}

    async def score(self, run: Run, judges: Sequence[Judge]) -> Scores:
        return figures.scores(run, self.seed)

    def export(self, run: Run) -> None:
        results.write(run)

    @classmethod
    def find(cls, path: Path) -> Run | None:
        return results.read(path)


def _load(listings: list[Listing]) -> list[Clip]:
    """Under load, several callers may have the same clip."""
    clips = {key: listing.load() for key, listing in {id(listing): listing for listing in listings}.items()}
    clips = {key: replace(clip, audio=clip.audio.resampled(RATE)) for key, clip in clips.items()}
    return [clips[id(listing)] for listing in listings]
