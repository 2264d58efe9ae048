"""A folder of clips and their manifest, from a user's texts. Nothing that is already there is ever rewritten."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import ConfigDict, Field
from tqdm import tqdm

from antiphon import tables
from antiphon.audio.files import make_folder
from antiphon.benchmarks.runs import append_line
from antiphon.benchmarks.synth.conditions import Props, under
from antiphon.benchmarks.synth.cue import MAX_CHARACTERS, Cue, Spoken, digest
from antiphon.benchmarks.synth.studio import Studio
from antiphon.benchmarks.synth.takes import write_flac
from antiphon.errors import AntiphonError, InputError
from antiphon.tables import AudioPath, Row, read_table

FORMAT_VERSION = 1


class Text(Row):
    model_config = ConfigDict(extra="allow")

    text: str = Field(max_length=MAX_CHARACTERS)
    id: str = ""
    interferer: str = ""
    aside: str = ""
    spell: str = ""


class _Made(Row):
    format_version: Literal[1]
    id: str
    file: AudioPath
    recipe: str


@dataclass
class Outcome:
    made: int = 0
    kept: int = 0
    failures: list[str] = field(default_factory=list)


def read_texts(path: Path) -> list[Text]:
    """Each with an id of its own: its place among the texts, unless it has one."""
    if path.is_dir() or path.suffix.lower() in tables.SUFFIXES:
        texts = read_table(path, Text)
    else:
        lines = enumerate(tables.read_text(path).split("\n"), 1)
        if not (texts := [Text.at(path, number, {"text": line}) for number, line in lines if line.strip()]):
            raise InputError(f"{path}: lists nothing")
    by_id: dict[str, Text] = {}
    for place, text in enumerate(texts, 1):
        text.id = text.id or f"{place:04}"
        if (first := by_id.setdefault(text.id, text)) is not text:
            raise InputError(f"{text.place}: the id {text.id!r} is already that of line {first.line_number}")
    return texts


async def make_set(
    studio: Studio, texts: Sequence[Text], conditions: Sequence[str], out: Path, noise: Path | None, seed: int
) -> Outcome:
    for condition in conditions:  # so that a wrong one fails before the work
        if reason := studio.cannot(under(condition, Cue("Any words"), Props(noise=noise))):
            raise InputError(f"cannot make the condition {condition}: {reason}")
    make_folder(out)
    manifest, outcome = out / tables.MANIFESTS[0], Outcome()
    jobs = [(place, text, condition) for place, text in enumerate(texts) for condition in conditions]
    try:
        with FileLock(out / ".synth.lock", timeout=0):
            done = _already_in(out)
            for place, text, condition in tqdm(jobs, desc="synthesising", unit="clip"):
                name = f"{text.id}-{condition}"
                try:
                    plain = Cue(text.text, voice=place, language=studio.language, seed=seed)
                    cue = under(condition, plain, Props(text.interferer, text.aside, text.spell, noise))
                    recipe = digest(text.model_dump(), condition, studio.voice_for(cue).name, cue.noise, seed)
                    if name in done:
                        _check_unchanged(done[name], recipe)
                        outcome.kept += 1
                    else:
                        _add(manifest, name, text, condition, recipe, await studio.make(cue))
                        outcome.made += 1
                except AntiphonError as error:
                    outcome.failures.append(f"{text.place}, {condition}: {error}")
    except Timeout as error:
        raise InputError(f"another run is writing to {out}") from error
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from error
    return outcome


def _already_in(out: Path) -> dict[str, _Made]:
    if not any((out / name).exists() for name in tables.MANIFESTS):
        return {}
    try:
        return {row.id: row for row in read_table(out, _Made)}
    except InputError as error:
        raise InputError(f"{out} has a manifest that synth cannot add to; choose another --out ({error})") from error


def _check_unchanged(row: _Made, recipe: str) -> None:
    if row.recipe != recipe:
        raise InputError(f"{row.place} has it from another text, voice or seed; delete that line, or change --out")
    if not row.file.is_file():
        raise InputError(f"{row.file} is gone; to make it again, delete {row.place}")


def _add(manifest: Path, name: str, text: Text, condition: str, recipe: str, spoken: Spoken) -> None:
    # Named by its samples, so that it can replace no other file.
    content = hashlib.sha256(spoken.audio.samples.tobytes()).hexdigest()[:10]
    file = "audio/{}-{}.flac".format(re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:80], content)
    write_flac(manifest.parent / file, spoken.audio)
    ours = {
        **{"id": name, "file": file, "text": text.text, "text_id": text.id, "condition": condition},
        **{"voice": spoken.voice, "spoken": spoken.text, "wer": spoken.wer and round(spoken.wer, 1)},
        **{"start": round(spoken.start, 3), "end": round(spoken.end, 3), "spliced": bool(spoken.pauses)},
        "pauses": [[round(time, 3) for time in pause] for pause in spoken.pauses],
        "ignore": spoken.ignore,
        "ignore_span": spoken.ignore_span and [round(time, 3) for time in spoken.ignore_span],
        **{**spoken.mix, "recipe": recipe, "format_version": FORMAT_VERSION},
    }
    theirs = text.model_dump(exclude={"id", "text"}, exclude_defaults=True)
    carried = {f"original_{column}" if column in ours else column: value for column, value in theirs.items()}
    line = json.dumps(ours | {"kind": "hesitation" if spoken.pauses else "question"} | carried, ensure_ascii=False)
    append_line(manifest, line)
