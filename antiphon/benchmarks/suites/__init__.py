"""One package for each suite, whose `SUITE` is its class. The package `a_b` is the suite `a-b`."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from antiphon.errors import InputError

if TYPE_CHECKING:
    from antiphon.benchmarks.suite import Suite


def names() -> list[str]:
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__) if module.ispkg)


def named(name: str) -> "type[Suite]":
    if name not in names():
        raise InputError(f"no suite is called {name!r}; choose from {', '.join(names())}")
    suite: type[Suite] = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").SUITE
    return suite


def purpose(name: str) -> str:
    return (named(name).__doc__ or "").partition("\n")[0]
