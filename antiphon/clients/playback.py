"""The caller's loudspeaker, and a record of when it could be heard."""

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Samples
from antiphon.clients.connection import RATE, AgentAudio

FRAME_S = 0.02
FRAME = round(FRAME_S * RATE)
AUDIBLE = 0.01  # RMS, -40 dBFS


def take_frame(samples: Samples) -> tuple[Samples, Samples]:
    """The first frame, filled up with silence, and the rest."""
    frame = np.zeros(FRAME, np.float32)
    frame[: len(samples)] = samples[:FRAME]
    return frame, samples[FRAME:]


def _level(samples: Samples) -> float:
    return float(np.sqrt(np.mean(samples**2))) if len(samples) else 0.0


class Loudspeaker:
    """Plays audio as it arrives, one frame at a time. Frame `n` begins at `n * FRAME_S` on the call's clock."""

    def __init__(self) -> None:
        self.frames: list[Samples] = []
        self.levels: list[float] = []
        self.item_id: str | None = None  # of the latest audio
        self.last_arrival: dict[str, float] = {}  # by item: when audible audio last came, played or not
        self.heard: dict[str, tuple[float, float]] = {}  # by item: from its first audible frame to its last
        self.underruns = 0
        self._queue: Samples = np.zeros(0, np.float32)
        self._item_samples = 0
        self._playing = False
        self._ran_dry = False

    @property
    def busy(self) -> bool:
        return len(self._queue) > 0

    def enqueue(self, chunk: AgentAudio, now: float) -> None:
        samples = chunk.audio.at(RATE)
        if not len(samples):
            return
        if chunk.item_id != self.item_id:
            self.item_id, self._item_samples = chunk.item_id, 0
        elif self._ran_dry:  # only more of the same item shows that it had not ended
            self.underruns += 1
        self._playing, self._ran_dry = True, False
        self._item_samples += len(samples)
        self._queue = np.concatenate([self._queue, samples])
        if _level(samples) > AUDIBLE:
            self.last_arrival[chunk.item_id] = now

    def drop(self) -> int:
        """Discard the queue, and return how many milliseconds of the latest item were played."""
        self._item_samples = max(0, self._item_samples - len(self._queue))
        self._queue, self._playing = self._queue[:0], False
        return self._item_samples * 1000 // RATE

    def play_frame(self) -> None:
        self._ran_dry = self._playing and len(self._queue) < FRAME
        frame, self._queue = take_frame(self._queue)
        self.frames.append(frame)
        self.levels.append(_level(frame))
        if self.item_id is not None and self.levels[-1] > AUDIBLE:
            end = len(self.frames) * FRAME_S
            self.heard[self.item_id] = self.heard.get(self.item_id, (end - FRAME_S,))[0], end

    def audible(self, after: float, until: float | None = None, *, above: float = AUDIBLE) -> NDArray[np.float64]:
        """The start times, in (after, until], of the frames whose level is above the given one."""
        first = max(0, round(after / FRAME_S) + 1)
        stop = None if until is None else round(until / FRAME_S) + 1
        return (np.flatnonzero(np.greater(self.levels[first:stop], above)) + first).astype(np.float64) * FRAME_S

    def first_sound(self, after: float) -> float | None:
        times = self.audible(after)
        return float(times[0]) if len(times) else None

    def longest_silence(self, after: float) -> float:
        """The longest wait for the next audible frame. A silence that never ends does not count."""
        return float(np.diff(self.audible(after), prepend=after).max(initial=0))
