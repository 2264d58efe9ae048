"""Turn-taking of any Realtime server, judged by its audio at wall-clock speed."""

from antiphon.benchmarks.turns.run import run_turns
from antiphon.benchmarks.turns.scenarios import SCENARIOS

__all__ = ["SCENARIOS", "run_turns"]
