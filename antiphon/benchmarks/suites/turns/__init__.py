"""Turn-taking of any Realtime server, judged by its audio at wall-clock speed."""

from antiphon.benchmarks.suites.turns.suite import Turns

SUITE = Turns
