"""The suite's flags, loader and scorer."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import Field

from antiphon.benchmarks.judges import DEFAULT_JUDGE, Judge
from antiphon.benchmarks.one_turn import OneTurn, Turn, answered
from antiphon.benchmarks.runs import Dataset, Run
from antiphon.benchmarks.scores import Scores
from antiphon.benchmarks.suite import Flags
from antiphon.benchmarks.suites.rsp import figures, manifest, starter
from antiphon.benchmarks.synth import Cue
from antiphon.settings import PRESETS


class Scoring(Flags):
    formula: figures.Formula = Field("times-20", description="for 100 points: 20 x score, or 25 x (score - 1)")


class Rsp(OneTurn):
    """interfering speech, prosody, non-literal intent, side talk, and spelled or described words"""

    scoring: Scoring
    usual_judges = (DEFAULT_JUDGE, PRESETS["fast"])

    def listed(self, data: Path) -> Dataset:
        return manifest.read(data)

    def starter(self) -> tuple[Iterable[tuple[Turn, Cue | None]], dict[str, str]]:
        return starter.turns(self.seed), dict(starter.NOT_RUN)

    async def score(self, run: Run, judges: Sequence[Judge]) -> Scores:
        return await figures.scores(answered(run), judges, self.scoring.formula, self.seed)
