"""Sorts things into groups. Groups and their members keep the order in which they came."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from antiphon.errors import InputError
from antiphon.tables import Row

Key = TypeVar("Key")
T = TypeVar("T")
R = TypeVar("R", bound=Row)


def grouped(things: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    return gathered((key(thing), thing) for thing in things)


def gathered(pairs: Iterable[tuple[Key, T]]) -> dict[Key, list[T]]:
    groups: dict[Key, list[T]] = {}
    for key, thing in pairs:
        groups.setdefault(key, []).append(thing)
    return groups


def conversations(rows: Sequence[R], column: str) -> dict[str, list[R]]:
    """By the name in `column`, and apart for each `condition`. If no row has a name, each stands alone."""
    named = [(getattr(row, column), row) for row in rows]
    if any(name for name, _ in named) and (loose := [row for name, row in named if not name]):
        raise InputError(f"{loose[0].place}: {column} is empty, though other rows have one")
    return gathered(
        (f"{name or number} {getattr(row, 'condition', '')}".strip(), row)
        for number, (name, row) in enumerate(named, 1)
    )
