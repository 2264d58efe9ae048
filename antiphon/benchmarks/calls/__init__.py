"""How a protocol calls the system under test."""

from antiphon.benchmarks.calls.rig import Rig
from antiphon.benchmarks.calls.server import Server, Unreachable
from antiphon.benchmarks.calls.talk import Reply, Talk

__all__ = ["Reply", "Rig", "Server", "Talk", "Unreachable"]
