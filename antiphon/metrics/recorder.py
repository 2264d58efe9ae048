"""Stores one call as it goes: a stereo FLAC, user left and agent right, and its timeline as JSON Lines."""

import io
import logging
import os
import queue
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from antiphon.audio import Audio, Resampler, Samples, join
from antiphon.timeline import ENTRY, Entry, Opening, Side, Tick, Work

log = logging.getLogger(__name__)

RATE = 24000
BREAK_S = 0.005  # a smaller step between two pieces of audio is rounding
MAX_BACKLOG = 200_000  # pieces, about half an hour; a disk that far behind has hung
STORED_TICK_S = 1.0

_WRITE_ERRORS = (OSError, soundfile.SoundFileError, AssertionError)  # soundfile asserts on a short write
_Sound = tuple[Side, float, Audio]


class Recorder:
    """The disk is touched by a thread of its own, so that nothing it does can hold up the call."""

    def __init__(self, folder: Path, opening: Opening) -> None:
        self._stem = folder / opening.call
        self._backlog: queue.SimpleQueue[Entry | _Sound] = queue.SimpleQueue()
        self._stopped = False
        self(opening)
        threading.Thread(target=self._run, name="recorder").start()

    def __call__(self, entry: Entry) -> None:
        if not isinstance(entry, Work):
            self._put(entry)

    def tape(self, side: Side, at: float, audio: Audio) -> None:
        self._put((side, at, audio))

    def _put(self, piece: Entry | _Sound) -> None:
        if not self._stopped and self._backlog.qsize() > MAX_BACKLOG:
            self._stop("the disk does not keep up")
            self._backlog.put(Tick(0, last=True))
        if not self._stopped:
            self._backlog.put(piece)

    def _stop(self, cause: object) -> None:
        self._stopped = True
        log.error("The recording %s has stopped, and the call goes on: %s", self._stem, cause)

    def _run(self) -> None:
        try:
            with _create(self._stem, ".jsonl") as lines, _create(self._stem, ".flac") as file:
                whole = 0
                try:
                    with soundfile.SoundFile(
                        file.fileno(), "w", RATE, 2, "PCM_16", format="FLAC", closefd=False
                    ) as sound:
                        for samples in self._sort(lines):
                            sound.write(samples)
                            whole = file.tell()
                except _WRITE_ERRORS:
                    file.truncate(whole)  # decoders refuse half a frame
                    raise
        except _WRITE_ERRORS as error:
            self._stop(str(error) or "the disk is full")

    def _sort(self, lines: io.FileIO) -> Iterator[Samples]:
        """Writes the entries, and yields the audio as both sides of it become known."""
        channels, stored_tick = {"user": _Channel(), "agent": _Channel()}, 0.0
        while True:
            piece = self._backlog.get()
            if isinstance(piece, tuple):
                channels[piece[0]].add(*piece[1:])
                continue
            if isinstance(piece, Tick):
                until = piece.at if piece.last else piece.at - piece.behind
                yield np.column_stack([channel.take(until) for channel in channels.values()]).clip(-1, 1)
                if piece.at < stored_tick + STORED_TICK_S and not piece.last:
                    continue
                stored_tick = piece.at
            lines.write(ENTRY.dump_json(piece) + b"\n")
            if isinstance(piece, Tick) and piece.last:
                return


class _Channel:
    def __init__(self) -> None:
        self._pieces: list[Samples] = []
        self._taken = 0
        self._end = 0.0
        self._resampler = Resampler(RATE, RATE)

    def add(self, at: float, audio: Audio) -> None:
        if audio.rate != self._resampler.source_rate or at > self._end + BREAK_S:
            self._silence_until(at)
            self._resampler = Resampler(audio.rate, RATE)
        self._pieces.append(self._resampler.push(audio).samples)
        self._end += audio.seconds

    def take(self, until: float) -> Samples:
        if until > self._end - BREAK_S:
            self._silence_until(until)
        count = max(0, round(until * RATE) - self._taken)
        samples = join(self._pieces)
        self._pieces, self._taken = [samples[count:]], self._taken + count
        return np.pad(samples[:count], (0, max(0, count - len(samples))))

    def _silence_until(self, time: float) -> None:
        self._pieces.append(self._resampler.push(Audio.silence(0, self._resampler.source_rate), last=True).samples)
        held = self._taken + sum(map(len, self._pieces))
        self._pieces.append(np.zeros(max(0, round(time * RATE) - held), np.float32))
        self._end = (held + len(self._pieces[-1])) / RATE


def _create(stem: Path, suffix: str) -> io.FileIO:
    """For its owner's eyes only; and unbuffered, so that a killed server loses only what it had yet to write."""
    return io.FileIO(stem.with_suffix(suffix), "x", opener=lambda path, flags: os.open(path, flags, 0o600))
