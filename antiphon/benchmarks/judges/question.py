"""What a judge is asked, and what it gives back."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, Literal, Protocol, TypeVar

from antiphon.audio import Audio

Material = Mapping[str, str | Audio]  # by name, in the order in which the judge gets it
Value = TypeVar("Value", str, int)


@dataclass(frozen=True)
class Question:
    task: str
    material: Material
    labels: tuple[str, ...]  # the verdicts that are allowed, as they are written

    def digest(self) -> str:
        pieces = [
            [
                name,
                piece if isinstance(piece, str) else [piece.rate, hashlib.sha256(piece.samples.tobytes()).hexdigest()],
            ]
            for name, piece in self.material.items()
        ]
        return digest([self.task, pieces, self.labels])


@dataclass(frozen=True)
class Answer:
    label: str | None  # None if it gave none of those allowed
    raw: str
    odds: dict[str, float] = field(default_factory=dict)  # of each label, from a model whose logits can be read


class Model(Protocol):
    """One kind of judge."""

    name: str
    hears: bool
    identity: str  # all else that its answers depend on
    room: int  # for the text of the material, in bytes

    async def answer(self, question: Question) -> Answer:
        """Raises `EngineError` if it got none."""


@dataclass(frozen=True)
class Verdict(Generic[Value]):
    outcome: Literal["answered", "unparsable", "failed"]
    value: Value | None  # None unless it was answered
    raw: str  # the judge's words, or why it failed
    odds: Mapping[Value, float] = field(default_factory=dict)  # they sum to 1; an endpoint gives all to its verdict
    shortened: bool = False  # the judge did not see all of the material

    @property
    def score(self: "Verdict[int]") -> float | None:
        """The expected score. Average this, since a small model's likeliest score is the same for most replies."""
        return None if self.value is None else sum(value * odds for value, odds in self.odds.items())


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
