"""The two sides' audio on one clock, in blocks, so that a file of any length fits in memory."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from antiphon.audio import Samples
from antiphon.audio.files import stream_audio
from antiphon.audio.hops import RATE
from antiphon.errors import InputError

BLOCK = 1 << 19  # samples: 33 s


@dataclass(frozen=True)
class Tracks:
    files: tuple[Path, ...]  # one in stereo, or two in mono
    offset: float = 0.0  # by which the second file began later

    def blocks(self) -> Iterator[Samples]:
        """Arrays of (sample, side) at `RATE`. All but the last are `BLOCK` long."""
        if len(self.files) == 1:
            yield from _in_blocks(_stereo(self.files[0]))
            return
        user, agent = map(_delayed, self.files, (-self.offset, self.offset))
        for pair in itertools.zip_longest(user, agent, fillvalue=np.zeros((0, 1), np.float32)):
            length = max(map(len, pair))
            yield np.hstack([np.pad(side, ((0, length - len(side)), (0, 0))) for side in pair])

    def write(self, target: Path | BinaryIO, **encoding: Any) -> None:
        with soundfile.SoundFile(target, "w", RATE, 2, **encoding) as file:
            for block in self.blocks():
                file.write(block)


def _stereo(path: Path) -> Iterator[Samples]:
    for piece, _ in stream_audio(path, RATE):
        if piece.shape[1] == 1:
            raise InputError(f"{path}: the file is mono; give one with a channel for each side, or two mono files")
        if piece.shape[1] > 2:
            raise InputError(f"{path}: the file has {piece.shape[1]} channels; give one with a channel for each side")
        yield piece


def _delayed(path: Path, seconds: float) -> Iterator[Samples]:
    delay = round(seconds * RATE)
    silence = (np.zeros((min(BLOCK, delay - start), 1), np.float32) for start in range(0, delay, BLOCK))
    return _in_blocks(itertools.chain(silence, (piece[:, :1] for piece, _ in stream_audio(path, RATE))))


def _in_blocks(pieces: Iterable[Samples]) -> Iterator[Samples]:
    held, length = [], 0
    for piece in pieces:
        held.append(piece)
        length += len(piece)
        while length >= BLOCK:
            block, rest = np.split(np.concatenate(held), [BLOCK])
            held, length = [rest], len(rest)
            yield block
    if length:
        yield np.concatenate(held)
