"""Reading audio files and saving recordings."""

import contextlib
import itertools
from collections.abc import Generator, Iterator
from pathlib import Path

import av
import numpy as np
import soundfile

from antiphon.audio.samples import Audio, Samples, join
from antiphon.errors import InputError

MAX_HOURS = 4  # read_audio holds a file whole


def read_audio(path: Path) -> Audio:
    """The file's first audio track, mixed to mono at its own rate."""
    kept, seconds = [], 0.0
    for piece, rate in stream_audio(path):
        seconds += len(piece) / rate
        if seconds > MAX_HOURS * 3600:
            raise InputError(f"{path}: longer than the limit of {MAX_HOURS} hours")
        kept.append(piece.mean(axis=1))
    return Audio(join(kept), rate)


def count_channels(path: Path) -> int:
    with contextlib.closing(stream_audio(path)) as pieces:
        return int(next(pieces)[0].shape[1])


def stream_audio(path: Path, rate: int | None = None) -> Generator[tuple[Samples, int]]:
    """The file's first audio track as arrays of (sample, channel), each with the rate: by default the file's own."""
    empty = True
    # Files that were joined end to end can change format half-way, and a converter takes one format only.
    for _, run in itertools.groupby(_frames(path), lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
        first = next(run)
        rate = rate or first.rate
        converter = av.AudioResampler("flt", rate=rate)
        for frame in itertools.chain([first], run, [None]):
            for converted in converter.resample(frame):
                piece = np.asarray(converted.to_ndarray(), np.float32).reshape(converted.samples, -1)
                if not np.isfinite(piece).all():
                    raise InputError(f"{path}: some samples are not finite numbers")
                empty = False
                yield piece.clip(-1, 1), rate
    if empty:
        raise InputError(f"{path}: the audio track is empty")


def _frames(path: Path) -> Iterator[av.AudioFrame]:
    try:
        # Given a name, FFmpeg would take "take:1.wav" for a URL; the whitelist stops a playlist from fetching any.
        with path.open("rb") as file:
            if not file.peek(1):
                raise InputError(f"{path}: the file is empty")
            with av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as container:
                if not container.streams.audio:
                    raise InputError(f"{path}: the file has no audio track")
                track = container.streams.audio[0]
                packets = container.demux(track)
                for index, packet in enumerate(packets):
                    try:
                        yield from track.decode(packet)
                    except av.FFmpegError:
                        # The last packet is cut short if the file's writer was killed.
                        if not index or any(later.size for later in packets):
                            raise
    except av.FFmpegError as error:
        raise InputError(f"{path}: not an audio file, or a damaged one ({error.strerror})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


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
