"""MTalk-Bench: dialogues of several turns, judged in an arena and against their plain versions."""

from antiphon.benchmarks.suites.mtalk.suite import MTalk

SUITE = MTalk
