"""A dialogue as the loaders give it, and as a system held it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from antiphon.audio import Audio
from antiphon.audio.files import read_audio
from antiphon.benchmarks.runs import Item, Outcome, Run
from antiphon.benchmarks.runs.items import digest
from antiphon.benchmarks.suites.mtalk import parquet
from antiphon.errors import InputError
from antiphon.languages import written_words

Tier = Literal["semantic", "paralinguistic", "ambient"]
TIERS: tuple[Tier, ...] = get_args(Tier)
PLAIN: Tier = "semantic"  # the baseline of the dialogues with the same number
ABBREVIATED: dict[str, Tier] = {"sem": "semantic", "para": "paralinguistic", "amb": "ambient"}


@dataclass(frozen=True)
class Line:
    """What one side said in one turn."""

    text: str | None = None  # None if there is no transcript, and empty if nothing was said
    file: Path | None = None
    row: int | None = None  # where the file is Parquet

    @property
    def audible(self) -> bool:
        """Silence counts, if that is what was said."""
        return self.file.is_file() if self.file else self.text == ""

    def audio(self) -> Audio | None:
        if self.file is None:
            return None
        return read_audio(self.file) if self.row is None else parquet.audio_at(self.file, self.row)

    def stored(self) -> dict[str, Any]:
        return {"text": self.text, "file": self.file and str(self.file.resolve()), "row": self.row}

    @classmethod
    def restored(cls, fields: Mapping[str, Any], folder: Path) -> "Line":
        return cls(fields["text"], fields["file"] and folder / fields["file"], fields.get("row"))


@dataclass(frozen=True)
class Script:
    tier: Tier
    number: str
    scenario: str
    questions: Sequence[Line]
    cue: str = ""  # what can be heard beyond the words, for a judge that cannot hear
    replies: Mapping[str, Sequence[Line]] = field(default_factory=dict)  # by system, where the data holds some

    @property
    def id(self) -> str:
        return f"{self.tier}/{self.number}"

    def item(self) -> Item:
        files = {f"turn {turn}": line.file for turn, line in enumerate(self.questions, 1) if line.file}
        texts = [line.text for line in self.questions]
        facts = {"number": self.number, "scenario": self.scenario, "cue": self.cue, "texts": texts}
        return Item(self.id, self.tier, files, facts)

    def outcomes(self) -> Iterable[Outcome]:
        """Of the systems whose replies came with the data."""
        facts, asked = dict(self.item().facts), [line.stored() for line in self.questions]
        for system, replies in self.replies.items():
            result = {"system": system, "questions": asked, "replies": [line.stored() for line in replies]}
            error = None if len(replies) == len(asked) else f"it has {len(replies)} of the {len(asked)} replies"
            yield Outcome(id=f"{self.id} by {system}", group=self.tier, facts=facts, result=result, error=error)


@dataclass(frozen=True)
class Dialogue:
    system: str
    tier: str
    number: str
    scenario: str
    cue: str
    questions: Sequence[Line]
    replies: Sequence[Line]
    recording: Sequence[Path] = ()

    @property
    def id(self) -> str:
        return f"{self.tier}/{self.number}"

    @property
    def turns(self) -> list[tuple[Line, Line]]:
        return list(zip(self.questions, self.replies, strict=True))

    @property
    def audible(self) -> bool:
        return all(line.audible for line in (*self.questions, *self.replies))

    @property
    def words(self) -> int:
        return sum(len(written_words(reply.text or "")) for reply in self.replies)

    @property
    def digest(self) -> str:
        """By which a vote knows that these are still the replies that were heard."""
        return digest([reply.text for reply in self.replies])


def dialogues_of(runs: Sequence[Run]) -> list[Dialogue]:
    """A run of ours is one system, named as its folder is. A results file names its own."""
    found: dict[tuple[str, str], Dialogue] = {}
    for run in runs:
        for outcome in run.finished:
            facts, result = outcome.facts, outcome.result
            asked, said = ([Line.restored(line, run.folder) for line in result[k]] for k in ("questions", "replies"))
            labels = outcome.group, facts["number"], facts["scenario"], facts["cue"]
            dialogue = Dialogue(result.get("system", run.name), *labels, asked, said, run.recording(outcome))
            if found.setdefault((dialogue.system, dialogue.id), dialogue) is not dialogue:
                raise InputError(f"two systems are named {dialogue.system!r}; rename a folder or a model")
    return list(found.values())


def in_order(turns: Mapping[int, Line], place: str) -> list[Line]:
    if missing := next((turn for turn in range(1, len(turns) + 1) if turn not in turns), None):
        raise InputError(f"{place} has no turn {missing}")
    return [turns[turn] for turn in sorted(turns)]
