"""One turn: as a manifest lists it, as it is kept, and with its reply."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from antiphon.benchmarks.runs import Item, Run
from antiphon.benchmarks.scores import Example
from antiphon.errors import InputError
from antiphon.languages import ENGLISH, code_of, is_unspaced
from antiphon.tables import AudioPath, Row

_KANA = re.compile("[\u3040-\u30ff]")


@dataclass(frozen=True)
class Turn:
    text_id: str  # the same under every condition, which makes the pairs
    condition: str
    text: str  # the intended words
    language: str = ENGLISH
    task: str = ""
    reference: str = ""  # a good reply
    answers: list[str] = field(default_factory=list)  # a right reply has one of these
    ignore: str = ""  # words in the clip that are not meant for the system
    spell: str = ""

    def item(self, file: Path | None = None) -> Item:
        group = f"{self.task}/{self.condition}" if self.task else self.condition
        return Item(f"{group}/{self.text_id}", group, {"turn": file} if file else {}, asdict(self))


class Listed(Row):
    """The fields are named as `antiphon bench synth` writes them."""

    condition: str
    file: AudioPath | None = None
    text: str = ""
    text_id: str = ""
    language: str = ""
    answer: list[str] | str = ""

    @property
    def answers(self) -> list[str]:
        return list(filter(None, [self.answer] if isinstance(self.answer, str) else self.answer))

    @property
    def language_code(self) -> str:
        by_script = "ja" if _KANA.search(self.text) else "zh" if is_unspaced(self.text) else ENGLISH
        return code_of(self.language) or by_script

    def require(self, *names: str) -> None:
        if missing := [name for name in names if not getattr(self, name)]:
            raise InputError(f"{self.place}: the condition {self.condition} needs the field {missing[0]}")


def distinct(listed: Iterable[tuple[Listed, Turn]]) -> list[Item]:
    firsts: dict[str, Listed] = {}
    items = []
    for row, turn in listed:
        items.append(turn.item(row.file))
        if (first := firsts.setdefault(items[-1].id, row)) is not row:
            raise InputError(f"{row.place}: repeats line {first.line_number}; give each a text_id of its own")
    return items


@dataclass(frozen=True)
class Answered:
    id: str
    turn: Turn
    reply: str
    heard: str  # the server's own transcript
    audio: list[Path]

    def example(self, why: str) -> Example:
        texts = {"Said": self.turn.text, "To ignore": self.turn.ignore, "Heard": self.heard, "Reply": self.reply}
        return Example(self.id, why, {name: text for name, text in texts.items() if text}, self.audio)


def answered(run: Run) -> list[Answered]:
    return [
        Answered(each.id, Turn(**each.facts), each.result["text"], each.result["heard"], run.recording(each))
        for each in run.finished
    ]
