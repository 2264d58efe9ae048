"""What each source of data is read into, and the items that are made of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel

from antiphon.benchmarks.runs import Item

Role = Literal["user", "assistant"]
Language = Literal["en", "zh"]
Task = Literal["intent", "chat"]  # an item of intent also asks for the slots
Input = Literal["speech", "text", "cross-modal"]
Disfluency = Literal["drawn-out", "hesitation", "self-correction", "repetition"]

SUBSETS = ("MD-Col", "MD-Sys", "SD-Col", "SD-Sys")
MARKS: dict[str, Disfluency] = dict(zip("～⁇✎↻", get_args(Disfluency), strict=True))


class Turn(BaseModel):
    role: Role
    text: str  # without marks
    disfluencies: list[Disfluency] = []
    file: str = ""  # a key of the item's files; empty in the starter set
    start: float = 0.0
    end: float | None = None


class Utterance(BaseModel):
    id: str
    subset: str
    language: Language
    history: list[Turn]
    turn: Turn
    following: Turn | None = None
    intent: str = ""
    choices: list[str] = []
    slots: dict[str, list[str]] = {}
    age: str = ""
    region: str = ""
    released: bool = False  # in the release's test split, so the paper's figures may stand beside it

    def serves(self, task: Task) -> bool:
        if task == "intent":
            return bool(self.intent)
        return self.turn.role == "user" and (self.following is None or self.following.role == "assistant")


class Trial(BaseModel):
    """An item's facts."""

    utterance: Utterance
    task: Task
    input: Input
    turns: int | None  # of history; None for all

    @property
    def history(self) -> list[Turn]:
        whole = self.utterance.history
        return whole if self.turns is None else whole[max(0, len(whole) - self.turns) :]


def marked_turn(role: Role, text: str, file: str = "", start: float = 0.0, end: float | None = None) -> Turn:
    plain = " ".join(text.translate(dict.fromkeys(map(ord, MARKS))).split())
    kinds = [kind for mark, kind in MARKS.items() if mark in text]
    return Turn(role=role, text=plain, disfluencies=kinds, file=file, start=start, end=end)


def subset_of(turn: Turn, *, multi_domain: bool) -> str:
    return f"{'MD' if multi_domain else 'SD'}-{'Col' if turn.disfluencies else 'Sys'}"


def items(
    utterances: Sequence[Utterance], folder: Path, tasks: Sequence[Task], inputs: Sequence[Input], sweep: Sequence[int]
) -> Iterator[Item]:
    """The history is swept in the first input alone. Only chat can be cross-modal."""
    for task in dict.fromkeys(tasks):
        ways = [way for way in dict.fromkeys(inputs) if task == "chat" or way != "cross-modal"]
        shorter = [(way, turns) for way in ways[:1] for turns in sorted(set(sweep))]
        for way, turns in [*((way, None) for way in ways), *shorter]:
            condition = f"{task} {way}" + ("" if turns is None else f" history {turns}")
            for utterance in (each for each in utterances if each.serves(task)):
                trial = Trial(utterance=utterance, task=task, input=way, turns=turns)
                heard = [] if way == "text" else [*trial.history, utterance.turn]
                files = {turn.file: folder / turn.file for turn in heard if turn.file}
                yield Item(f"{utterance.id} {condition}", f"{utterance.subset} {condition}", files, trial.model_dump())
