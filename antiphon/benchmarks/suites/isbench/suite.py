"""The suite's flags, loader and scorer."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import Field

from antiphon.benchmarks.judges import DEFAULT_JUDGE, Judge
from antiphon.benchmarks.one_turn import OneTurn, Turn, TurnOptions, answered
from antiphon.benchmarks.runs import Dataset, Run
from antiphon.benchmarks.scores import Scores
from antiphon.benchmarks.suites.isbench import figures, manifest, starter
from antiphon.benchmarks.synth import Cue


class Options(TurnOptions):
    snr_db: float = Field(5, ge=-20, le=60, description="of the starter set's noise; the paper gives none")


class IsBench(OneTurn):
    """instruction following and refusals, by gender, age, emotion, noise and colloquial speech"""

    options: Options
    usual_judges = (DEFAULT_JUDGE,)

    def listed(self, data: Path) -> Dataset:
        return manifest.read(data)

    def starter(self) -> tuple[Iterable[tuple[Turn, Cue | None]], dict[str, str]]:
        return starter.turns(self.options.snr_db, self.seed), {}

    async def score(self, run: Run, judges: Sequence[Judge]) -> Scores:
        return await figures.scores(answered(run), judges, self.seed)
