"""What the suites share whose item is one turn under a condition, with a judged reply."""

from antiphon.benchmarks.one_turn.suite import OneTurn, TurnOptions
from antiphon.benchmarks.one_turn.turn import Answered, Listed, Turn, answered

__all__ = ["Answered", "Listed", "OneTurn", "Turn", "TurnOptions", "answered"]
