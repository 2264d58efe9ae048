"""An engine to hold to its stage's contract."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import pytest

REAL = (pytest.mark.models, pytest.mark.timeout(1800))  # the first run downloads and converts


@dataclass(frozen=True)
class Case:
    stage: str
    name: str
    # The spec; or a function of a temporary folder, whose asynchronous context gives one while its server runs.
    spec: str | Callable
    trained: bool = True  # what it says and hears makes sense, which is not so of a mock or of random weights
    marks: tuple = ()

    def serving(self, folder):
        return contextlib.nullcontext(self.spec) if isinstance(self.spec, str) else self.spec(folder)
