"""Effective content: how much of a reply has not been said before."""

import re
from collections.abc import Iterator, Sequence

from antiphon.languages import spaced

RUN = 4  # words
_FILLERS = {"um", "uh", "er", "erm", "hmm", "mm"}


def effective_shares(turns: Sequence[tuple[str, str]]) -> Iterator[float]:
    """For each reply, the share of its words that are no filler, and in no run that either side said earlier."""
    said: set[tuple[str, ...]] = set()
    for question, reply in turns:
        said.update(_runs(_words(question)))
        words = _words(reply)
        wasted = {place for place, word in enumerate(words) if word in _FILLERS}
        for place, run in enumerate(_runs(words)):
            if run in said:
                wasted.update(range(place, place + RUN))
            said.add(run)
        yield 1 - len(wasted) / len(words) if words else 0.0


def _words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", spaced(text).casefold().replace("’", "'"))


def _runs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return (tuple(words[place : place + RUN]) for place in range(len(words) - RUN + 1))
