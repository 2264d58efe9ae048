"""Reads a corpus: Harper Valley's layout, or a manifest."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from antiphon.benchmarks.grouping import conversations
from antiphon.benchmarks.suites.modules.corpus import Segment
from antiphon.errors import InputError
from antiphon.tables import MANIFESTS, AudioPath, Row, read_json, read_table

Calls = dict[str, list[Segment]]


class _Harper(BaseModel):
    speaker_role: Literal["agent", "caller"]
    human_transcript: str
    start_ms: int  # in the speaker's own file; the two files do not begin together
    offset_ms: int  # on the clock of the call
    duration_ms: int = Field(ge=0)

    def segment(self, root: Path, call: str) -> Segment:
        start, end, began, ended = (
            (first + later) / 1000 for first in (self.start_ms, self.offset_ms) for later in (0, self.duration_ms)
        )
        file = root / "audio" / self.speaker_role / f"{call}.wav"
        return Segment(self.speaker_role, self.human_transcript, file, start, end, span=(began, ended))


class _Line(Row):
    file: AudioPath
    text: str
    call: str = ""  # without one, the row stands alone
    speaker: str = ""
    start: float = Field(0.0, ge=0)
    end: float | None = None
    channel: int | None = Field(None, ge=1)
    onset: float | None = None  # its start on the clock of the call
    condition: str = ""  # from `bench synth`, which may speak one call in several ways

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError("end must be after start")
        if self.onset is not None and self.end is None:
            raise ValueError("a row with onset needs end as well")
        if self.call and not self.speaker:
            raise ValueError("a row of a call needs its speaker")
        return self


def read(data: Path) -> Calls:
    if data.is_file() or any((data / name).exists() for name in MANIFESTS):
        return _manifest(data)
    for root in (data / "data", data):
        if paths := sorted(root.glob("transcript/[!.]*.json")):
            return {p.stem: [each.segment(root, p.stem) for each in read_json(p, list[_Harper])] for p in paths}
    raise InputError(f"{data}: expected Harper Valley's data/transcript/*.json, or {' or '.join(MANIFESTS)}, in it")


def _manifest(data: Path) -> Calls:
    calls = conversations(read_table(data, _Line), "call")
    return {call: list(_segments(own)) for call, own in calls.items()}


def _segments(lines: Sequence[_Line]) -> Iterator[Segment]:
    """The call has a clock if its rows give one, or are all stretches of one recording."""
    one_recording = len(lines) > 1 and len({line.file for line in lines}) == 1
    clocked, speakers = any(line.onset is not None for line in lines), set()
    for line in lines:
        speakers.add(line.speaker)
        if len(speakers) > 2:
            raise InputError(f"{line.place}: {line.speaker!r} is a third speaker in the call {line.call!r}")
        onset = line.start if one_recording and not clocked else line.onset
        span = None if onset is None or line.end is None else (onset, round(onset + line.end - line.start, 6))
        if span is None and (clocked or one_recording):
            raise InputError(f"{line.place}: expected {'onset' if clocked else 'end'}, to place it in its call")
        yield Segment(line.speaker, line.text, line.file, line.start, line.end, line.channel, span)
