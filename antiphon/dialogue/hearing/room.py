"""The steady background behind the caller, learnt from the last few seconds."""

from collections import deque

import numpy as np

WINDOW_HOPS, EVERY_HOPS, BLOCK_HOPS = 300, 10, 5
STEADY_DB = 9  # one near voice varies more than this
MARGIN_DB = 4
SAME_ROOM_DB = 6


class Room:
    def __init__(self) -> None:
        self.floor = -90.0
        self.level = self.floor + MARGIN_DB  # which the background seldom passes
        self.talks = False  # it is babble, which the VAD takes for speech
        # Each hop's power, and whether the VAD heard speech. It starts quiet, since a call may open in mid-word.
        self._hops: deque[tuple[float, bool]] = deque([(1e-9, False)] * 2 * BLOCK_HOPS, WINDOW_HOPS)
        self._count = 0
        self._margin: float = MARGIN_DB
        self._wordless_floor = -200.0

    def push(self, level: float, *, speech: bool) -> None:
        self._hops.append((10 ** (level / 10), speech))
        self._count += 1
        if self._count % EVERY_HOPS:
            return
        powers, speaking = np.transpose(self._hops)
        blocks = np.sort(10 * np.log10(powers.reshape(-1, BLOCK_HOPS).mean(1)))
        self.floor, high = float(blocks[len(blocks) // 10]), float(blocks[-1 - len(blocks) // 10])
        share = speaking.mean()
        if share < 0.1 and self._count >= WINDOW_HOPS // 3:
            self.talks, self._margin, self._wordless_floor = False, MARGIN_DB, self.floor
        elif share > 0.5 and high - self.floor < STEADY_DB and self.floor > self._wordless_floor + SAME_ROOM_DB:
            self.talks, self._margin = True, high - self.floor + 2
        self.level = self.floor + self._margin
