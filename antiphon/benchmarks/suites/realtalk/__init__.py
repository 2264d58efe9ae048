"""RealTalk-CN (Wang et al., arXiv 2508.10015): task-oriented dialogue as people really speak it."""

from antiphon.benchmarks.suites.realtalk.suite import RealTalk

SUITE = RealTalk
