"""The turns of a call, and what each reply answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from antiphon.languages import ENGLISH
from antiphon.timeline import Side


@dataclass(frozen=True)
class Turn:
    side: Side
    start: float
    end: float
    text: str  # empty when unknown
    language: str = ENGLISH  # or "auto" when unknown


@dataclass(frozen=True)
class Exchange:
    history: Sequence[str]  # every earlier turn of either side
    prompt: str  # what the user said since the previous reply
    reply: str


def main_language(turns: Sequence[Turn]) -> str:
    """The one that is spoken for longest."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for turn in turns:
        seconds[turn.language] += turn.end - turn.start
    return max(seconds, key=seconds.__getitem__, default=ENGLISH)


def exchanges(turns: Sequence[Turn]) -> list[Exchange]:
    """One for each reply whose text is known."""
    found: list[Exchange] = []
    history: list[str] = []
    unanswered: list[str] = []
    for turn in turns:
        if not (text := " ".join(turn.text.split())):
            continue
        if turn.side == "agent":
            found.append(Exchange(tuple(history), " ".join(unanswered), text))
            unanswered.clear()
        else:
            unanswered.append(text)
        history.append(text)
    return found
