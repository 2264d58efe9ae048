"""Dialogues of one's own, with a row for each turn."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from antiphon.benchmarks.grouping import conversations
from antiphon.benchmarks.suites.realtalk.utterances import (
    Disfluency,
    Language,
    Role,
    Turn,
    Utterance,
    marked_turn,
    subset_of,
)
from antiphon.languages import is_unspaced, written_words
from antiphon.tables import ANY_CASE, AudioPath, Row, read_table


class Line(Row):
    text: str
    dialogue: str = ""  # without one, the row stands alone
    role: Annotated[Role, ANY_CASE] = "user"
    domains: Annotated[Literal["single", "multi"], ANY_CASE] = "single"
    intent: str = ""
    choices: list[str] = Field(default_factory=list)
    slots: dict[str, list[str]] = Field(default_factory=dict)
    disfluency: Annotated[Disfluency | None, ANY_CASE] = None
    age: str = ""
    region: str = ""
    condition: Annotated[str, ANY_CASE] = ""  # from `bench synth`, which may speak one dialogue in several ways

    def turn(self) -> Turn:
        turn = marked_turn(self.role, self.text)
        named = self.disfluency or ("hesitation" if "fillers" in self.condition.split("+") else None)
        if named and named not in turn.disfluencies:
            turn.disfluencies.append(named)
        return turn

    @model_validator(mode="after")
    def _is_answerable(self) -> Self:
        if self.slots and not self.intent:
            raise ValueError("a turn with slots needs an intent")
        if self.intent and self.choices and self.intent not in self.choices:
            raise ValueError(f"the intent {self.intent!r} is not among the choices")
        return self


class _Recorded(Line):
    file: AudioPath
    start: float = Field(0.0, ge=0)
    end: float | None = Field(None, gt=0)

    def turn(self) -> Turn:
        return super().turn().model_copy(update={"file": str(self.file), "start": self.start, "end": self.end})


def read(data: Path) -> list[Utterance]:
    return list(utterances(read_table(data.resolve(), _Recorded)))


def utterances(lines: Sequence[Line]) -> Iterator[Utterance]:
    intents = sorted({line.intent for line in lines if line.intent})
    for name, own in conversations(lines, "dialogue").items():
        turns, multi_domain = [line.turn() for line in own], any(line.domains == "multi" for line in own)
        language = _language(own)
        for place, line in enumerate(own):
            yield Utterance(
                id=f"{name}-{place + 1}",
                subset=subset_of(turns[place], multi_domain=multi_domain),
                language=language,
                history=turns[:place],
                turn=turns[place],
                following=turns[place + 1] if place + 1 < len(turns) else None,
                intent=line.intent,
                choices=line.choices or intents,
                slots=line.slots,
                age=line.age,
                region=line.region,
            )


def _language(lines: Sequence[Line]) -> Language:
    """That of most words, so that one Chinese name does not change it."""
    words = [word for line in lines for word in written_words(line.text)]
    return "zh" if 2 * sum(map(is_unspaced, words)) > len(words) else "en"
