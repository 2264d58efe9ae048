"""The paper's data was not released, so a set is given as a manifest."""

from pathlib import Path

from antiphon.benchmarks.one_turn.turn import Listed, Turn, distinct
from antiphon.benchmarks.runs import Dataset
from antiphon.benchmarks.suites.rsp.paper import DISTRACTED, LABELS, PLAIN, SETS, task_of
from antiphon.benchmarks.synth import Cue
from antiphon.benchmarks.synth.conditions import Props, under
from antiphon.errors import InputError
from antiphon.tables import AudioPath, read_table

_FROM_SYNTH = {"interferer": "caa", "aside": "dat", "spelled": "arr", PLAIN: PLAIN}
_KNOWN = (*SETS, f"{PLAIN}-en", f"{PLAIN}-zh")
_ALSO = {"1": "Option 1", "2": "Option 2", "true": "Yes", "false": "No"}


class Clip(Listed):
    file: AudioPath
    ignore: str = ""
    spell: str = ""

    def turn(self, number: int) -> Turn:
        name = self._set()
        task, own_id = task_of(name), self.text_id or str(number)
        language = self.language_code if self.language else "en" if task == "nir" or name.endswith("-en") else "zh"
        if task in LABELS:
            return Turn(own_id, name, self.text, language, reference=self._label(LABELS[task]))
        if name == "arr-en":
            return Turn(own_id, name, self.text, language, answers=[self._spelled()], spell=self._spelled())
        if name == "arr-zh":
            self.require("answer")
            return Turn(own_id, name, self.text, language, answers=self.answers)
        self.require("text", *(["ignore"] if task in DISTRACTED else []))
        return Turn(self.text_id or self.text, name, self.text, language, answers=self.answers, ignore=self.ignore)

    def _set(self) -> str:
        name = self.condition.lower()
        if "+" not in name and (task := _FROM_SYNTH.get(name.partition(":")[0])):
            name = f"{task}-{self.language_code}"
        if name not in _KNOWN:
            raise InputError(f"{self.place}: no set is called {name!r}; use {', '.join((*SETS, *_FROM_SYNTH))}")
        return name

    def _label(self, labels: tuple[str, str]) -> str:
        self.require("answer")
        given = " ".join(self.answers).lower()
        if (label := _ALSO.get(given, given.capitalize())) not in labels:
            raise InputError(f"{self.place}: answer: expected {' or '.join(labels)}, not {given!r}")
        return label

    def _spelled(self) -> str:
        if self.condition.lower() == "spelled" and self.text:  # synth chooses the word if it is given none
            return under("spelled", Cue(self.text), Props(spell=self.spell)).spell
        self.require("spell")
        return self.spell


def read(data: Path) -> Dataset:
    items = distinct((row, row.turn(number)) for number, row in enumerate(read_table(data, Clip), 1))
    present = {item.group for item in items}
    return Dataset(items, {name: "the manifest has no such rows" for name in SETS if name not in present})
