"""The smallest suite: an item's file is its reply. As a program, it runs until it is killed."""

import asyncio
import sys
from pathlib import Path

from antiphon.benchmarks import runner
from antiphon.benchmarks.runs import Dataset, Item
from antiphon.benchmarks.scores import Example, Scores, Table, share
from antiphon.benchmarks.suite import Flags, Suite
from antiphon.settings import Settings


class Options(Flags):
    hang_at: str = ""


class Scoring(Flags):
    right: str = "yes"


class Toy(Suite):
    """says yes"""

    options: Options
    scoring: Scoring
    needs_server = False
    hangs = False

    async def load(self, data):
        self.played = []
        return Dataset([Item(f"../{path.stem}", files={"reply": path}) for path in sorted(data.glob("*.txt"))])

    async def play(self, item, rig):
        if self.hangs and item.id == self.options.hang_at:
            print("half-way", flush=True)
            await asyncio.sleep(100)
        self.played.append(item.id)
        return {"reply": item.files["reply"].read_text()}

    async def score(self, run, judges):
        replies = [outcome.result["reply"] for outcome in run.finished]
        figure = share("Right", (reply == self.scoring.right for reply in replies), {"Moshi": 12.5})
        worst = [Example("item", "Wrong", {"Reply": reply}) for reply in replies if reply != self.scoring.right]
        return Scores([Table("Answers", [figure], source="the paper")], worst=worst)


async def play(data, out, given=None, hangs=False, settings=None, **how):
    suite = Toy(settings or Settings(), given, **how)
    suite.hangs = hangs
    return suite, await runner.play(await runner.load("toy", suite, data), None, out)


if __name__ == "__main__":
    asyncio.run(play(Path(sys.argv[1]), Path(sys.argv[2]), {"hang_at": "../c"}, hangs=True))
