"""The release's three forms: the hub's Parquet, the repository's clips, and a results file."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from antiphon.benchmarks.suites.mtalk import parquet
from antiphon.benchmarks.suites.mtalk.dialogues import ABBREVIATED, TIERS, Line, Script, Tier, in_order
from antiphon.errors import InputError
from antiphon.tables import read_json, read_text

EXPECTED = "Parquet files, clips named like 1-1-turn1_sem.wav, or a results file such as data/sample.json"
_HEADINGS: dict[str, Tier] = {
    "Semantic information": "semantic",
    "Paralinguistic information": "paralinguistic",
    "Ambient sound": "ambient",
}
_CLIP = re.compile(r"(\d+-\d+)-turn(\d+)_(sem|para|amb)\.wav")
_USER = "question"  # the hub's name for that source


class _Turn(BaseModel):
    question: str
    question_transcription: str | None = None
    dialogue: dict[str, str] = {}
    dialogue_transcription: dict[str, str] = {}


def read_release(path: Path) -> list[Script]:
    """Nothing if the path holds none of the forms. Where two hold a dialogue, the hub's questions stand."""
    root = path if path.is_dir() else path.parent.parent if path.parent.name == "data" else path.parent
    tables = _files(path, ".parquet")
    results = [file for file in _files(path, ".json") if any(f'"{h}"' in read_text(file) for h in _HEADINGS)]
    clips = {file.name: file for file in sorted(root.rglob("*_*.wav"))} if results or path.is_dir() else {}
    scripts = {script.id: script for script in _from_hub(tables)}
    for script in (script for file in results for script in _from_results(file, root, clips)):
        known = scripts.get(script.id, script)
        scripts[script.id] = replace(known, replies={**script.replies, **known.replies})
    if path.is_dir():
        scripts = {script.id: script for script in _from_clips(path, clips)} | scripts
    return sorted(scripts.values(), key=lambda script: (TIERS.index(script.tier), script.number))


def _files(path: Path, suffix: str) -> list[Path]:
    found = [*sorted(path.glob("*")), *sorted(path.glob("data/*"))] if path.is_dir() else [path]
    return [file for file in found if file.suffix.lower() == suffix and not file.name.startswith(".")]


def _script(tier: Tier, number: str, questions: list[Line], replies: dict[str, list[Line]]) -> Script:
    return Script(tier, number, f"scenario {number.partition('-')[0]}", questions, replies=replies)


def _from_clips(folder: Path, clips: dict[str, Path]) -> list[Script]:
    turns: defaultdict[tuple[Tier, str], dict[int, Line]] = defaultdict(dict)
    for name, file in clips.items():
        if parts := _CLIP.fullmatch(name):
            turns[ABBREVIATED[parts[3]], parts[1]][int(parts[2])] = Line(file=file)
    return [
        _script(tier, number, in_order(lines, f"{folder}: the {tier} dialogue {number}"), {})
        for (tier, number), lines in turns.items()
    ]


def _from_results(file: Path, root: Path, clips: dict[str, Path]) -> list[Script]:
    tiers = read_json(file, dict[str, list[list[_Turn]]])
    scripts: dict[str, Script] = {}
    for heading, dialogues in tiers.items():
        if heading not in _HEADINGS:
            raise InputError(f"{file}: expected one of {', '.join(map(repr, _HEADINGS))}, not {heading!r}")
        for place, turns in enumerate(dialogues, 1):
            if not turns or not (number := re.search(r"record_(\d+-\d+)", turns[0].question)):
                raise InputError(f"{file}: {heading}, dialogue {place}: expected a question whose path has record_N-M")
            questions, replies = [], defaultdict[str, list[Line]](list)
            for turn in turns:
                # The sample's paths lead nowhere, but its questions lie elsewhere under the same names.
                named = root / turn.question
                found = named if named.is_file() else clips.get(named.name, named)
                questions.append(Line(turn.question_transcription, found))
                for system in turn.dialogue | turn.dialogue_transcription:
                    sound = root / turn.dialogue[system] if system in turn.dialogue else None
                    replies[system].append(Line(turn.dialogue_transcription.get(system), sound))
            script = _script(_HEADINGS[heading], number[1], questions, replies)
            if scripts.setdefault(script.id, script) is not script:
                raise InputError(f"{file}: {heading} has the dialogue {script.number} twice")
    return list(scripts.values())


def _from_hub(tables: list[Path]) -> list[Script]:
    dialogues: dict[tuple[Tier, str], dict[str, dict[int, Line]]] = {}
    for file in tables:
        for place, row in enumerate(parquet.rows_of(file, ("type", "number", "turn", "source"), ["transcription"])):
            turn = re.fullmatch(r"turn(\d+)", str(row["turn"]))
            if not (turn and row["type"] in ABBREVIATED and row["number"] and row["source"]):
                expected = "a type of sem, para or amb, a number, a turn such as turn1, and a source"
                raise InputError(f"{file}, row {place + 1}: expected {expected}")
            sources = dialogues.setdefault((ABBREVIATED[row["type"]], str(row["number"])), {})
            line = Line(row.get("transcription") or None, file, place)
            if sources.setdefault(str(row["source"]), {}).setdefault(int(turn[1]), line) is not line:
                raise InputError(f"{file}, row {place + 1}: an earlier row has that type, number, turn and source")
    scripts = []
    for (tier, number), sources in dialogues.items():
        where = f"{tables[0].parent}: the {tier} dialogue {number}"
        if not (questions := in_order(sources.pop(_USER, {}), where)):
            raise InputError(f"{where} has no row whose source is {_USER!r}")
        turns = range(1, len(questions) + 1)
        replies = {system: [said[turn] for turn in turns if turn in said] for system, said in sources.items()}
        scripts.append(_script(tier, number, questions, replies))
    return scripts
