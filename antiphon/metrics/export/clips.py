"""Stretches of a recording as files of their own."""

import contextlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from antiphon.audio.files import stream_audio
from antiphon.errors import InputError


def cut(recording: Path, stretches: Sequence[tuple[float, float]], folder: Path) -> dict[int, Path]:
    """The files by the index of their stretch. One that lies past the end of the audio has none.

    The recording is read once from its start, since a FLAC that was never closed does not know its length.
    """
    folder.mkdir(parents=True)
    try:
        return _cut(recording, stretches, folder)
    except InputError:
        shutil.rmtree(folder)
        raise
    except (soundfile.SoundFileError, AssertionError) as error:  # soundfile asserts on a short write
        raise OSError(0, "audio could not be written; is the disk full?") from error


def _cut(recording: Path, stretches: Sequence[tuple[float, float]], folder: Path) -> dict[int, Path]:
    waiting = sorted(range(len(stretches)), key=stretches.__getitem__, reverse=True)
    files: dict[int, Path] = {}
    writing: dict[int, soundfile.SoundFile] = {}  # several, where a turn interrupts a reply
    position = 0
    with contextlib.ExitStack() as stack:
        for piece, rate in stack.enter_context(contextlib.closing(stream_audio(recording))):
            while waiting and round(stretches[waiting[-1]][0] * rate) < position + len(piece):
                index = waiting.pop()
                files[index] = folder / f"{index + 1:03}.flac"
                clip = soundfile.SoundFile(files[index], "w", rate, piece.shape[1], "PCM_16")
                writing[index] = stack.enter_context(clip)
            samples = (piece * 32768).clip(max=32767).astype(np.int16)  # the very samples that were recorded
            for index, clip in list(writing.items()):
                first, last = (max(0, round(time * rate) - position) for time in stretches[index])
                clip.write(samples[first:last])
                if last <= len(piece):
                    writing.pop(index).close()
            position += len(piece)
            if not waiting and not writing:
                break
    return files
