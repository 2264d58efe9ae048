"""ONNX Runtime sessions that share one pool of threads, and can be stopped in the middle of a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]

# Every run of this process passes these: setting `terminate` on them stops the one in progress.
run_options = onnxruntime.RunOptions()
run_options.log_severity_level = 4

_pool_started = False


def use_threads(count: int) -> None:
    """Size this process's pool. The first call decides, and without one there is a single thread."""
    global _pool_started
    if not _pool_started:
        onnxruntime.capi._pybind_state.set_global_thread_pool_sizes(count, 1)
    _pool_started = True


class Session:
    def __init__(self, path: Path) -> None:
        use_threads(1)
        options = onnxruntime.SessionOptions()
        options.use_per_session_threads = False  # pools that spin side by side slow one another
        options.enable_mem_pattern = False  # shapes change with every run
        options.log_severity_level = 4  # a stopped run is no error, and real ones are raised
        self.native = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._outputs = [output.name for output in self.native.get_outputs()]

    def run(self, inputs: Arrays) -> dict[str, NDArray[Any]]:
        return dict(zip(self._outputs, self.native.run(self._outputs, inputs, run_options), strict=True))
