"""The release's layout, as the authors' loader reads it: subset_json/SUBSET/SPLIT.json."""

import ast
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from antiphon.benchmarks.suites.realtalk.utterances import SUBSETS, Turn, Utterance, marked_turn
from antiphon.errors import InputError
from antiphon.tables import read_json

FOLDER = "subset_json"
_NAMES = [f"{domains}_domain_{style}" for domains in ("multi", "single") for style in ("colloquial", "system")]


def _listed(value: Any) -> Any:
    try:
        return ast.literal_eval(value) if isinstance(value, str) else value
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise ValueError("expected a list, as Python writes one") from None


class _Record(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, allow_inf_nan=False)


class _Said(_Record):
    text: str
    role: int = Field(alias="roleID", ge=1, le=2)

    def turn(self, file: str = "", start: float = 0.0, end: float | None = None) -> Turn:
        return marked_turn("user" if self.role == 1 else "assistant", self.text, file, start, end)


class _Timed(_Said):
    start: float = Field(alias="hdTimeStart")
    end: float = Field(alias="hdTimeEnd")


class _Current(_Timed):
    text: str = Field(alias="文本content")
    slots: dict[str, list[str]] = Field(alias="槽值字典")
    choices: Annotated[list[str], BeforeValidator(_listed)]
    context: list[_Timed]


class _Entry(_Record):
    audio_file: str
    text: str  # the intent
    original_data: _Current
    next: Annotated[_Said | None, BeforeValidator(lambda value: value or None)] = None

    def extra(self, name: str) -> str:
        value = ((self.model_extra or {}) | (self.original_data.model_extra or {})).get(name)
        return "" if value is None else str(value).strip()


def read(data: Path, split: str, age_field: str, region_field: str) -> tuple[list[Utterance], dict[str, str]]:
    """And the subsets that the folder lacks."""
    paths = {subset: data / FOLDER / name / f"{split}.json" for subset, name in zip(SUBSETS, _NAMES, strict=True)}
    absent = {subset: f"there is no {path.relative_to(data)}" for subset, path in paths.items() if not path.is_file()}
    if len(absent) == len(paths):
        raise InputError(f"{data / FOLDER}: expected {split}.json in one or more of the folders {', '.join(_NAMES)}")
    utterances = []
    for subset in (subset for subset in paths if subset not in absent):
        for number, entry in enumerate(read_json(paths[subset], list[_Entry]), 1):
            now, file = entry.original_data, _on_disk(data, entry.audio_file)
            utterance = Utterance(
                id=f"{subset}-{number}",
                subset=subset,
                language="zh",
                history=[said.turn(file, said.start, said.end) for said in now.context],
                turn=now.turn(file, now.start, now.end),
                following=entry.next.turn() if entry.next else None,
                intent=entry.text.strip(),
                choices=now.choices,
                slots=now.slots,
                age=entry.extra(age_field),
                region=entry.extra(region_field),
                released=split == "test",
            )
            utterances.append(utterance)
    for flag, name in (("age", age_field), ("region", region_field)):
        if name and not any(getattr(utterance, flag) for utterance in utterances):
            raise InputError(f"--{flag}-field: no item has {name!r}, at its top or in its original_data")
    return utterances, absent


def _on_disk(data: Path, named: str) -> str:
    """The items name Spoken3MC/wavs, and the download unpacks to Spoken3MC/download/wavs."""
    unpacked = named.replace("Spoken3MC/wavs/", "Spoken3MC/download/wavs/", 1)
    return unpacked if (data / "Spoken3MC" / "download").is_dir() else named
