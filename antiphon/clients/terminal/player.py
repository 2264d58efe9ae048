"""The agent's audio, between the network and the sound card's thread. It keeps nothing that has been played."""

import threading
from collections import deque

import numpy as np

from antiphon.audio import Resampler, Samples
from antiphon.clients.connection import RATE, AgentAudio

CUSHION_S = 0.06  # gathered before playing, for a line that sends each frame only just in time


class Player:
    def __init__(self, rate: int) -> None:
        self._rate, self._resampler = rate, Resampler(RATE, rate)
        self._lock = threading.Lock()
        self._chunks: deque[tuple[str, Samples]] = deque()
        self._queued = self._waited = self._played = 0  # in samples
        self._item_id: str | None = None  # that `_played` is of
        self._playing = False

    def enqueue(self, chunk: AgentAudio) -> None:
        if len(samples := self._resampler.push(chunk.audio).samples):
            with self._lock:
                self._chunks.append((chunk.item_id, samples))
                self._queued += len(samples)

    def take(self, count: int) -> tuple[Samples, str | None]:
        """The next block, filled up with silence, and the item that it ends in."""
        block, filled = np.zeros(count, np.float32), 0
        with self._lock:
            self._waited = self._waited + count if self._chunks else 0
            self._playing |= max(self._queued, self._waited) >= CUSHION_S * self._rate
            while self._playing and self._chunks and filled < count:
                item_id, samples = self._chunks.popleft()
                part, rest = samples[: count - filled], samples[count - filled :]
                if len(rest):
                    self._chunks.appendleft((item_id, rest))
                block[filled : filled + len(part)] = part
                filled += len(part)
                self._played = len(part) + (self._played if item_id == self._item_id else 0)
                self._item_id = item_id
            self._queued -= filled
            self._playing &= filled == count
            return block, self._item_id if filled else None

    def drop(self) -> dict[str, int]:
        """Discard the queue. Returns, for each item that this cuts short, how many milliseconds were played."""
        with self._lock:
            played_ms = self._played * 1000 // self._rate
            cut = {item_id: played_ms if item_id == self._item_id else 0 for item_id, _ in self._chunks}
            self._chunks.clear()
            self._queued, self._playing = 0, False
        self._resampler = Resampler(RATE, self._rate)
        return cut
