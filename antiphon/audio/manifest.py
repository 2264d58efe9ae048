"""Clips and where the speech lies in them: read from a manifest, or found from the energy."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from antiphon.audio.files import read_audio
from antiphon.audio.samples import Audio
from antiphon.errors import InputError

_LABEL_SLACK_S = 0.05  # labels are rounded, so an end may lie just past the last sample
_FRAME_S = 0.02
_BAND_EDGES_HZ = (150, 1000, 3000)  # below the first lie hum and rumble
_CLICK_FRAMES = 2


@dataclass(frozen=True)
class Clip:
    """Times are in seconds from the first sample."""

    path: Path
    audio: Audio
    kind: str
    start: float
    end: float
    pauses: tuple[tuple[float, float], ...] = ()
    spliced: bool = False  # the pauses were inserted, not spoken
    burst: bool = False  # a short noise, not a steady background
    unfinished: bool = False  # the clip stops before the turn does
    text: str = ""
    source: str = ""


_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Line(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    file: str
    kind: str
    start: _Seconds | None = None
    end: _Seconds | None = None
    pauses: tuple[tuple[_Seconds, _Seconds], ...] = ()
    spliced: bool = False
    burst: bool = False
    unfinished: bool = False
    text: str = ""
    source: str = ""
    repo: str = ""
    voice: str = ""


def read_manifest(folder: Path) -> list[Clip]:
    """The clips that `folder/manifest.jsonl` lists, in its order, each at its file's own rate."""
    path = folder / "manifest.jsonl"
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text") from error
    clips = []
    for number, text in enumerate(lines, 1):
        try:
            if text.strip():
                clips.append(_load(_parse(text), folder))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    if not clips:
        raise InputError(f"{path}: lists no clips")
    return clips


def _parse(text: str) -> _Line:
    try:
        fields = json.loads(text)
        if not isinstance(fields, dict):
            raise InputError("expected one JSON object")
        return _Line.model_validate(
            {name.strip().lower(): value for name, value in fields.items() if value not in (None, "")}
        )
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON ({error.msg}, column {error.colno})") from error
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}") from error


def _load(line: _Line, folder: Path) -> Clip:
    path = folder / line.file.replace("\\", "/")
    audio = read_audio(path)
    start, end = line.start, line.end
    if start is None or end is None:
        found_start, found_end = speech_span(audio)
        start, end = found_start if start is None else start, found_end if end is None else end
    for name, (first, last) in [("speech", (start, end)), *(("pause", pause) for pause in line.pauses)]:
        if not first < last <= audio.seconds + _LABEL_SLACK_S:
            raise InputError(f"{name} from {first:g} s to {last:g} s does not fit a clip of {audio.seconds:.2f} s")
    labels = line.model_dump(include={"pauses", "spliced", "burst", "unfinished", "text"})
    return Clip(path, audio, line.kind.lower(), start, end, source=line.source or line.repo or line.voice, **labels)


def speech_span(audio: Audio) -> tuple[float, float]:
    """When the sound that stands out from the background starts and ends; the whole clip if none does."""
    size = max(1, round(_FRAME_S * audio.rate))
    frames = audio.samples[: len(audio.samples) // size * size].reshape(-1, size)
    power = np.abs(np.fft.rfft(frames * np.hanning(size).astype(np.float32))) ** 2
    bands = np.split(power, [round(edge * _FRAME_S) for edge in _BAND_EDGES_HZ], axis=1)[1:]
    levels = np.sqrt(np.column_stack([band.sum(axis=1) for band in bands]))
    if not levels.any():
        return 0.0, audio.seconds
    peak = levels.max()
    sounding = levels[levels.max(axis=1) > peak / 3000]  # padding with silence says nothing of the room
    background = np.percentile(sounding, 10, axis=0)
    # A stretch counts if some band is well above the background in it, and lasts while any is above it at all.
    faint = (levels > np.clip(background * 2.2, peak / 50, peak / 2)).any(axis=1)
    clear = (levels > np.clip(background * 4, peak / 25, peak / 2)).any(axis=1)
    stretches = np.flatnonzero(np.diff(faint, prepend=False, append=False)).reshape(-1, 2)
    spoken = [(first, last) for first, last in stretches if last - first > _CLICK_FRAMES and clear[first:last].any()]
    if not spoken:
        return 0.0, audio.seconds
    return float(spoken[0][0] * size / audio.rate), float(spoken[-1][1] * size / audio.rate)
