"""How many cores the models may use."""

import contextlib
import math
import os
from pathlib import Path

MAX_THREADS = 8  # for one job: models this small gain nothing from more
_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # a container's: microseconds that it may run, or "max", and in what period


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, _QUOTA.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def usual_threads() -> int:
    return min(usable_cores(), MAX_THREADS)
