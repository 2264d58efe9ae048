"""The kinds of file that can be analysed, each read into a `Recording`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from antiphon.audio.files import count_channels
from antiphon.errors import InputError
from antiphon.metrics.sources.calls import from_timeline, read_call
from antiphon.metrics.sources.recording import Recording
from antiphon.metrics.sources.rttm import read_rttm
from antiphon.metrics.sources.tracks import Tracks
from antiphon.metrics.sources.voices import listen_to

__all__ = ["Recording", "Tracks", "find", "from_timeline"]

_TEXT_SUFFIXES = (".jsonl", ".rttm")
_FOLDER_SUFFIXES = (*_TEXT_SUFFIXES, ".flac", ".wav", ".mp3", ".ogg", ".opus", ".m4a")


def find(paths: Sequence[Path], offset: float | None = None) -> list[Callable[[], list[Recording]]]:
    """A reader for each source, so that one bad file need not hide the others."""
    files = list(dict.fromkeys(_timeline_of(file) for path in paths for file in _files_in(path)))
    if len(paths) == 2 and files == list(paths) and all(map(_is_mono, files)):
        return [lambda: [listen_to(Tracks(tuple(files), offset or 0.0))]]
    if offset is not None:
        raise InputError("--offset needs exactly two mono files: the user's, then the agent's")
    return [partial(_read, file) for file in files]


def _files_in(path: Path) -> list[Path]:
    try:
        if not path.is_dir():
            return [path]
        files = sorted(file for file in path.iterdir() if file.suffix.lower() in _FOLDER_SUFFIXES)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if not files:
        raise InputError(f"{path}: the folder holds no recordings")
    return files


def _timeline_of(file: Path) -> Path:
    recorded = file.suffix == ".flac" and file.exists() and file.with_suffix(".jsonl").exists()
    return file.with_suffix(".jsonl") if recorded else file


def _is_mono(file: Path) -> bool:
    return file.suffix.lower() not in _TEXT_SUFFIXES and count_channels(file) == 1


def _read(file: Path) -> list[Recording]:
    match file.suffix.lower():
        case ".rttm":
            return read_rttm(file)
        case ".jsonl":
            return [read_call(file)]
    return [listen_to(Tracks((file,)))]
