"""What the studio is asked for, and what it gives."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from antiphon.audio import Audio
from antiphon.errors import AntiphonError, InputError

RATE = 24_000
MAX_CHARACTERS = 5000
Span = tuple[float, float]  # seconds from the first sample
Side = Literal["left", "right"]


class CannotMake(AntiphonError):
    """No voice at hand can give this. A suite reports the condition as not run."""


class Unintelligible(AntiphonError):
    """No attempt passed the recogniser's check. A suite reports the item as failed."""


@dataclass(frozen=True)
class Noise:
    source: str | Path = "babble"  # one of `noises.KINDS`; or as a Path, an audio file or a folder of them
    snr_db: float = 10.0

    def __post_init__(self) -> None:
        _within("an SNR in dB", self.snr_db, -20, 60)


@dataclass(frozen=True)
class Interferer:
    """Another voice, mixed in as RSP-Bench does. What is left as None is drawn from the paper's values."""

    text: str
    gain: float | None = None
    shift: float | None = None  # of its start, as a share of the main speech's length
    sides: tuple[Side, Side] | None = None  # the main voice's, and its own
    ear: Side | None = None  # the one channel to keep; without it, both are averaged

    def __post_init__(self) -> None:
        _within("an interferer's gain", self.gain or 0, 0, 2)
        _within("an interferer's shift", self.shift or 0, -1, 1)


@dataclass(frozen=True)
class Cue:
    """Cues that differ only from `noise` on share one recording of their words, so they make exact pairs."""

    text: str
    voice: int | str | None = None  # a place in the rotation, a name, or a --tts spec; with None, the text picks
    gender: Literal["female", "male"] | None = None
    language: str | None = None  # by default the studio's
    emotion: str = "neutral"  # no other can be made
    age: str = "adult"  # likewise
    speed: float = 1.0
    fillers: bool = False
    pauses: tuple[tuple[int, float], ...] = ()  # after how many words (characters of Chinese), and for how long
    spell: str = ""  # said letter by letter: in its place if the text has it, or else after the text
    checked: bool = True  # False for sounds such as "mm-hm", which have no one spelling
    noise: Noise | None = None
    interferer: Interferer | None = None
    aside: str = ""  # said to someone else, after the text
    phone: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        _within("the length of a text", len(self.text.strip()), 1, MAX_CHARACTERS)
        _within("a speed", self.speed, 0.5, 2)
        for _, seconds in self.pauses:
            _within("a pause in seconds", seconds, 0.05, 30)

    def rng(self, purpose: str) -> np.random.Generator:
        """One for each purpose, so that adding an effect changes no other."""
        return np.random.default_rng(int(digest(self.text, self.seed, purpose), 16))


@dataclass(frozen=True)
class Spoken:
    audio: Audio  # at 24 kHz, or 8 kHz from a phone
    text: str  # as it was said, with its fillers and letters
    voice: str
    wer: float | None  # of the clean speech, in percent; None if it was not checked
    start: float
    end: float  # of the text: an aside or an interferer may go on after it
    pauses: tuple[Span, ...] = ()
    ignore: str = ""  # the words of the interferer and the aside
    ignore_span: Span | None = None
    mix: Mapping[str, object] = field(default_factory=dict)  # the values that were drawn, fit for JSON


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _within(what: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{what} must be from {least:g} to {most:g}, not {value:g}")
