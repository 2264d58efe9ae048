"""A full-duplex spoken dialogue server."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from antiphon.agent import Agent
    from antiphon.dialogue.program import CallHandle, Turn
    from antiphon.errors import ToolError

__all__ = ["Agent", "CallHandle", "ToolError", "Turn"]
_HOMES = {"Agent": "agent", "CallHandle": "dialogue.program", "Turn": "dialogue.program", "ToolError": "errors"}

# Both libraries read these when they are imported, in this process and in the ones that it starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# NumPy's few small products are quicker on one thread than with a second pool spinning beside the models'.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def __getattr__(name: str) -> Any:
    """Lazily, since every worker process imports this package and needs none of these."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
