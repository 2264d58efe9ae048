"""Clean speech that passed its check, and the cache that keeps it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import soundfile

from antiphon.audio import Audio
from antiphon.audio.files import make_folder
from antiphon.benchmarks.synth.cue import Span
from antiphon.errors import InputError

VERSION = 1  # of what is stored, and of how it is made; a new one makes every take again


@dataclass(frozen=True)
class Take:
    audio: Audio  # from the first sound to the last
    text: str
    voice: str
    wer: float | None
    pauses: tuple[Span, ...]


def store(path: Path, take: Take) -> None:
    write_flac(path, take.audio, json.dumps({name: getattr(take, name) for name in ("text", "voice", "wer", "pauses")}))


def recall(path: Path) -> Take | None:
    """None if it is missing or damaged."""
    try:
        with soundfile.SoundFile(path) as file:
            notes, audio = json.loads(file.comment), Audio(file.read(dtype="float32"), file.samplerate)
        return Take(audio, notes["text"], notes["voice"], notes["wer"], tuple(map(tuple, notes["pauses"])))
    except (soundfile.SoundFileError, ValueError, KeyError):
        return None


def write_flac(path: Path, audio: Audio, comment: str = "") -> None:
    """It appears whole, by one rename, or not at all."""
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with soundfile.SoundFile(draft, "w", audio.rate, 1, "PCM_16", format="FLAC") as file:
            if comment:
                file.comment = comment
            file.write(audio.samples.clip(-1, 1))
        draft.replace(path)
    except (OSError, soundfile.SoundFileError) as error:
        raise InputError(f"cannot write {path}: {error}") from error
    finally:
        draft.unlink(missing_ok=True)
