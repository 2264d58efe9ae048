"""Runs one measure: checks that its packages are there, and gives its model a process of its own."""

import importlib.util
import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from antiphon.errors import AntiphonError, describe

_LIGHT, _TORCH = "-e '.[quality]'", "-e '.[quality-torch]'"
_EXTRAS = {
    **dict.fromkeys(["speechmos", "librosa", "requests"], _LIGHT),
    **dict.fromkeys(["torch", "transformers"], _TORCH),
}


class Skip(AntiphonError):
    """Why a measure has no score."""


def require(*packages: str) -> None:
    if missing := [package for package in packages if importlib.util.find_spec(package) is None]:
        targets = dict.fromkeys(_EXTRAS.get(package, package) for package in missing)
        raise Skip(f"needs {', '.join(missing)}: pip install {' '.join(targets)}")


def apart(function: str, *arguments: object) -> Any:
    """Call "module:function" of this package in a new process.

    The measures cannot share one. UTMOS has a package of its own that is also named `speechmos`, and a process
    gives back its model's memory when it ends.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        try:
            return pool.submit(_call, f"{__package__}.{function}", arguments).result()
        except BrokenProcessPool as error:
            raise Skip("its process died; is memory short?") from error


def _call(function: str, arguments: tuple[object, ...]) -> Any:
    try:
        return pkgutil.resolve_name(function)(*arguments)
    except Exception as error:
        raise Skip(describe(error)) from None  # a library's own exception may not survive pickling
