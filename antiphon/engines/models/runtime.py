"""ONNX Runtime sessions that leave the cores to one another, and can be stopped in the middle of a run."""

from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]

# Every run of a thread passes its own options: setting `terminate` on them stops the run in progress.
brake: ContextVar[Any] = ContextVar("brake", default=None)

# An idle thread spins, to be ready for the next step. By default it does so for 40 to 100 ms, on a core that the
# next model, another lane or the server needs by then.
SPIN_MICROSECONDS = 50

_threads = 1


def new_brake() -> Any:
    options = onnxruntime.RunOptions()
    options.log_severity_level = 4
    return options


def use_threads(count: int) -> None:
    """For each session that this process opens from now on."""
    global _threads
    _threads = count


class Session:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _threads
        options.add_session_config_entry("session.intra_op.spin_duration_us", str(SPIN_MICROSECONDS))
        options.enable_mem_pattern = False  # shapes change with every run
        options.log_severity_level = 4  # a stopped run is no error, and real ones are raised
        self.native = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._outputs = [output.name for output in self.native.get_outputs()]

    def run(self, inputs: Arrays) -> dict[str, NDArray[Any]]:
        return dict(zip(self._outputs, self.native.run(self._outputs, inputs, brake.get()), strict=True))
