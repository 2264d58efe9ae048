"""A call's timeline, as the server stored it or a client observed it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from antiphon.errors import InputError
from antiphon.languages import ENGLISH
from antiphon.metrics.sources.lines import MAX_SECONDS, numbered_lines
from antiphon.metrics.sources.recording import SIDES, Recording
from antiphon.metrics.sources.tracks import Tracks
from antiphon.metrics.turn_taking import voice_spans
from antiphon.timeline import ENTRY, FORMAT, Contest, Entry, Opening, Said, Stages, Tick, Voice


def read_call(path: Path) -> Recording:
    entries, audio = list(read_entries(path)), path.with_suffix(".flac")
    ended = any(isinstance(entry, Tick) and entry.last for entry in entries)
    return replace(
        from_timeline(path.stem, entries, audio if audio.exists() else None),
        source="call",
        contests=[entry for entry in entries if isinstance(entry, Contest)],
        stages=[entry for entry in entries if isinstance(entry, Stages)],
        notes=() if ended else ("The recording stops before the end of the call.",),
    )


def from_timeline(name: str, entries: Sequence[Entry], audio: Path | None) -> Recording:
    """The part of a timeline that a client can observe: voices and words."""
    seconds = max((entry.at for entry in entries if isinstance(entry, Tick | Voice)), default=0.0)
    tracks = Tracks((audio,)) if audio else None
    return Recording(name, "client", seconds, SIDES, voice_spans(entries, seconds), tracks, _turns(entries))


def _turns(entries: Sequence[Entry]) -> list[Said]:
    turns: dict[str, Said] = {}
    for said in entries:
        if isinstance(said, Said):
            turns.pop(said.replaces or "", None)
            so_far = turns.get(said.item)
            turns[said.item] = replace(so_far, end=said.end, text=so_far.text + said.text) if so_far else said
    ordered = sorted((replace(turn, text=turn.text.strip()) for turn in turns.values()), key=lambda turn: turn.start)
    return list(_with_languages(ordered))


def _with_languages(turns: Sequence[Said]) -> Iterator[Said]:
    """Only a user's turn names one. The rest take that of the turn before, and a greeting that of the first."""
    named = {turn.item: turn.language for turn in turns if turn.side == "user" and not turn.backchannel and turn.text}
    language = next(iter(named.values()), ENGLISH)
    for turn in turns:
        language = named.get(turn.item, language)
        yield replace(turn, language=language)


def read_entries(path: Path) -> Iterator[Entry]:
    for index, (place, line) in enumerate(numbered_lines(path)):
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            if index and not line.endswith("\n"):  # the recorder was killed while it wrote this
                return
            raise InputError(f"{place}: not JSON ({getattr(error, 'msg', 'too large')})") from error
        if index == 0:
            _check_opening(fields, place)
        entry = _entry(fields, place)
        if index and isinstance(entry, Opening):
            raise InputError(f"{place}: a second call begins here; keep each call in its own file")
        yield entry


def _check_opening(fields: object, place: str) -> None:
    """Comes before validation, which a newer format may well fail."""
    match fields:
        case {"type": "opening", "format": int(version)} if version > FORMAT:
            raise InputError(
                f"{place}: the timeline has format {version}, and this Antiphon reads {FORMAT}; upgrade it"
            )
        case {"type": "opening"}:
            return
    raise InputError(f'{place}: not the timeline of a call, which begins with an entry of type "opening"')


def _entry(fields: object, place: str) -> Entry:
    try:
        entry = ENTRY.validate_python(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(": ".join([place, *map(str, problem["loc"][1:2]), problem["msg"]])) from error
    for name, value in vars(entry).items():
        if isinstance(value, float) and not abs(value) < MAX_SECONDS:
            raise InputError(f"{place}: {name}: {value} is not a time in seconds")
    return entry
