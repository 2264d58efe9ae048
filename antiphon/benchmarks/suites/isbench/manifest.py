"""The paper's data was not released, so a set is given as a manifest."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from antiphon.benchmarks.one_turn.turn import Listed, Turn, distinct
from antiphon.benchmarks.runs import Dataset
from antiphon.benchmarks.suites.isbench.paper import CONDITIONS, NEUTRAL, TEXT
from antiphon.errors import InputError
from antiphon.tables import ANY_CASE, read_table

_FROM_SYNTH = {"plain": NEUTRAL, "male": "gender-male", "female": "gender-female", "fillers": "oral"}


class Request(Listed):
    text: str
    task: Annotated[Literal["instruction", "safety"], ANY_CASE] = "instruction"
    reference: str = ""

    def turn(self) -> Turn:
        condition = _FROM_SYNTH.get(self.condition.lower(), self.condition.lower())
        if condition != TEXT:
            self.require("file")
        elif self.file:
            raise InputError(f"{self.place}: the condition text is typed, so it takes no file")
        text_id = self.text_id or self.text
        return Turn(text_id, condition, self.text, self.language_code, self.task, self.reference, self.answers)


def read(data: Path) -> Dataset:
    listed = [(row, row.turn()) for row in read_table(data, Request)]
    items = distinct(listed)
    if all(turn.condition != TEXT for _, turn in listed):
        items = [replace(turn, condition=TEXT).item() for _, turn in listed if turn.condition == NEUTRAL] + items
    present = {item.facts["condition"] for item in items}
    return Dataset(items, {name: "the manifest has no such rows" for name in CONDITIONS if name not in present})
