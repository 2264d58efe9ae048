"""Reading audio files and saving recordings."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
import soundfile

from antiphon.audio.samples import Audio
from antiphon.errors import InputError

MAX_HOURS = 4  # a file is held in memory whole


def read_audio(path: Path) -> Audio:
    """The file's first audio track, mixed to mono at its own rate."""
    try:
        # Given a name, FFmpeg would take "take:1.wav" for a URL; the whitelist stops a playlist from fetching any.
        with path.open("rb") as file:
            if not file.peek(1):
                raise InputError(f"{path}: the file is empty")
            with av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as container:
                if not container.streams.audio:
                    raise InputError(f"{path}: the file has no audio track")
                return _join(_mono_pieces(container.decode(audio=0)), path)
    except av.FFmpegError as error:
        raise InputError(f"{path}: not an audio file, or a damaged one ({error.strerror})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _mono_pieces(frames: Iterable[av.AudioFrame]) -> Iterator[Audio]:
    rate = 0
    # Files that were joined end to end can change format half-way, and a converter takes one format only.
    for _, run in itertools.groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
        first = next(run)
        rate = rate or first.rate
        converter = av.AudioResampler("flt", rate=rate)
        for frame in itertools.chain([first], run, [None]):
            for converted in converter.resample(frame):
                yield Audio(converted.to_ndarray().reshape(converted.samples, -1).mean(axis=1, dtype=np.float32), rate)


def _join(pieces: Iterable[Audio], path: Path) -> Audio:
    kept, seconds = [], 0.0
    for piece in pieces:
        seconds += piece.seconds
        if seconds > MAX_HOURS * 3600:
            raise InputError(f"{path}: longer than the limit of {MAX_HOURS} hours")
        if not np.isfinite(piece.samples).all():
            raise InputError(f"{path}: some samples are not finite numbers")
        kept.append(piece)
    if not seconds:
        raise InputError(f"{path}: the audio track is empty")
    return Audio(np.concatenate([piece.samples.clip(-1, 1) for piece in kept]), kept[0].rate)


def save_recording(folder: Path, stem: str, left: Audio, right: Audio) -> Path:
    """Write two tracks of one length and rate as the first `STEM-NNN.flac` that does not exist yet."""
    stereo = np.column_stack([left.samples, right.at(left.rate)]).clip(-1, 1)
    number = 1
    while True:
        path = folder / f"{stem}-{number:03}.flac"
        try:
            with path.open("xb") as file:
                soundfile.write(file, stereo, left.rate, "PCM_16", format="FLAC")
            return path
        except FileExistsError:
            number += 1
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error


def make_folder(folder: Path) -> None:
    """Create a folder for output, so that a bad name fails before the work does."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create the folder {folder}: {error.strerror}") from error
