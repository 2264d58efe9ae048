"""The caller's loudspeaker, and a record of when it could be heard."""

import bisect
import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Samples, join
from antiphon.clients.connection import RATE, AgentAudio

FRAME_S = 0.02
FRAME = round(FRAME_S * RATE)
AUDIBLE = 0.01  # RMS, -40 dBFS
SILENCE = np.zeros(FRAME, np.float32)  # one for all silent frames
SILENCE.flags.writeable = False


class Frames:
    """A queue of samples that gives them out a frame at a time, at a cost that does not grow with its length."""

    def __init__(self) -> None:
        self._chunks: deque[Samples] = deque()
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def put(self, samples: Samples) -> None:
        self._chunks.append(samples)
        self._length += len(samples)

    def peek(self) -> Samples:
        return join(self._chunks)

    def take(self) -> Samples:
        """The first frame, filled up with silence."""
        if not self._length:
            return SILENCE
        frame, filled = np.zeros(FRAME, np.float32), 0
        while self._chunks and filled < FRAME:
            chunk = self._chunks.popleft()
            size = min(len(chunk), FRAME - filled)
            frame[filled : filled + size] = chunk[:size]
            filled += size
            if size < len(chunk):
                self._chunks.appendleft(chunk[size:])
        self._length -= filled
        return frame


def _level(samples: Samples) -> float:
    return math.sqrt(samples @ samples / len(samples))


class Loudspeaker:
    """Plays audio as it arrives, one frame at a time. Frame `n` begins at `n * FRAME_S` on the call's clock."""

    def __init__(self) -> None:
        self.frames: list[Samples] = []
        self.levels: list[float] = []
        self.item_id: str | None = None  # of the latest audio
        self.last_arrival: dict[str, float] = {}  # by item: when audible audio last came, played or not
        self.heard: dict[str, tuple[float, float]] = {}  # by item: from its first audible frame to its last
        self.underruns = 0
        self._queue = Frames()
        self._audible_frames: list[int] = []
        self._item_samples = 0
        self._playing = False
        self._ran_dry = False

    @property
    def busy(self) -> bool:
        return len(self._queue) > 0

    def since(self, time: float) -> Samples:
        """What has been played from then on, and what is still to be."""
        return join([*self.frames[max(0, round(time / FRAME_S)) :], self._queue.peek()])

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
        self._queue.put(samples)
        if _level(samples) > AUDIBLE:
            self.last_arrival[chunk.item_id] = now

    def drop(self) -> int:
        """Discard the queue, and return how many milliseconds of the latest item were played."""
        self._item_samples = max(0, self._item_samples - len(self._queue))
        self._queue, self._playing = Frames(), False
        return self._item_samples * 1000 // RATE

    def play_frame(self) -> None:
        self._ran_dry = self._playing and len(self._queue) < FRAME
        frame = self._queue.take()
        self.frames.append(frame)
        self.levels.append(_level(frame))
        if self.item_id is not None and self.levels[-1] > AUDIBLE:
            self._audible_frames.append(len(self.frames) - 1)
            end = len(self.frames) * FRAME_S
            self.heard[self.item_id] = self.heard.get(self.item_id, (end - FRAME_S,))[0], end

    def audible(self, after: float, until: float | None = None, *, above: float = AUDIBLE) -> NDArray[np.float64]:
        """The start times, in (after, until], of the frames whose level is above the given one."""
        first = max(0, round(after / FRAME_S) + 1)
        stop = None if until is None else round(until / FRAME_S) + 1
        return (np.flatnonzero(np.greater(self.levels[first:stop], above)) + first).astype(np.float64) * FRAME_S

    def first_sound(self, after: float) -> float | None:
        place = bisect.bisect(self._audible_frames, round(after / FRAME_S))
        return self._audible_frames[place] * FRAME_S if place < len(self._audible_frames) else None

    def longest_silence(self, after: float) -> float:
        """The longest wait for the next audible frame. A silence that never ends does not count."""
        return float(np.diff(self.audible(after), prepend=after).max(initial=0))
