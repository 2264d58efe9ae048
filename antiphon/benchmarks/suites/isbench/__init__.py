"""ISBench: whether instructions are followed, and unsafe requests refused, however they are spoken."""

from antiphon.benchmarks.suites.isbench.suite import IsBench

SUITE = IsBench
