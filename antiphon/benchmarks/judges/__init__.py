"""Models that score replies. A suite asks in one way, `Judge.ask`, whichever kind it was given."""

from antiphon.benchmarks.judges.accuracy import Accuracy, check
from antiphon.benchmarks.judges.judge import Judge, Tally
from antiphon.benchmarks.judges.opening import DEFAULT_JUDGE, open_judges
from antiphon.benchmarks.judges.question import Material, Verdict

__all__ = ["DEFAULT_JUDGE", "Accuracy", "Judge", "Material", "Tally", "Verdict", "check", "open_judges"]
