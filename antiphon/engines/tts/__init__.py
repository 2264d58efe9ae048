"""Speech synthesis."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from antiphon.audio import Audio
from antiphon.engines.worker import Urgency


@dataclass(frozen=True)
class Speech:
    audio: Audio
    marks: Sequence[float]  # for each word whose middle is in this audio, in order: seconds from its start


class Speaker(Protocol):
    """One reply in one voice. Its pieces join with no gap or click, and every word gets one mark."""

    def say(self, words: Sequence[str], ahead: str | None, urgency: Callable[[], Urgency]) -> AsyncIterator[Speech]:
        """Go on with a sentence. `ahead` is the text known to follow; None ends the sentence."""

    def close(self) -> None: ...


class Voice(Protocol):
    piecewise: bool = False  # it can start on the first words of a sentence; other voices are given whole clauses

    def open(self, speed: float, language: str) -> Speaker: ...
