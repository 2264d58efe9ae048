"""Clips and where the speech lies in them: read from a manifest, or found from the energy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from antiphon.audio.files import read_audio
from antiphon.audio.samples import Audio
from antiphon.errors import InputError
from antiphon.tables import AudioPath, Row, read_table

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


_Seconds = Annotated[float, Field(ge=0)]


class Listing(Row):
    """A clip as the manifest lists it. Its file is not opened until it is loaded."""

    file: AudioPath
    kind: Annotated[str, AfterValidator(str.lower)]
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

    def load(self) -> Clip:
        """At its file's own rate."""
        try:
            return self._with(read_audio(self.file))
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from error

    def _with(self, audio: Audio) -> Clip:
        start, end = self.start, self.end
        if start is None or end is None:
            found_start, found_end = speech_span(audio)
            start, end = found_start if start is None else start, found_end if end is None else end
        for name, (first, last) in [("speech", (start, end)), *(("pause", pause) for pause in self.pauses)]:
            if not first < last <= audio.seconds + _LABEL_SLACK_S:
                raise InputError(f"{name} from {first:g} s to {last:g} s does not fit a clip of {audio.seconds:.2f} s")
        labels = self.model_dump(include={"pauses", "spliced", "burst", "unfinished", "text"})
        return Clip(self.file, audio, self.kind, start, end, source=self.source or self.repo or self.voice, **labels)


def list_clips(path: Path) -> list[Listing]:
    """`path` is a manifest, or a folder that holds one."""
    return read_table(path, Listing)


def read_manifest(path: Path) -> list[Clip]:
    return [listing.load() for listing in list_clips(path)]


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
