"""RSP-Bench: interfering speech, prosody, non-literal intent, side talk, and spelled or described words."""

from antiphon.benchmarks.suites.rsp.suite import Rsp

SUITE = Rsp
