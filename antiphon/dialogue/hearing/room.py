"""The steady background behind the caller, learnt from the last few seconds."""

import math
from collections import deque

WINDOW_HOPS, EVERY_HOPS, BLOCK_HOPS = 300, 10, 5
WORDLESS_BLOCKS = 6
LONGEST_BREATH_HOPS = 1500  # speech that has no break for longer is a background
STEADY_DB = 9  # one near voice varies more than this
MARGIN_DB = 4
SAME_ROOM_DB = 6


class Room:
    def __init__(self) -> None:
        self.floor = -90.0
        self.level = self.floor + MARGIN_DB  # which the background seldom passes
        self.talks = False  # it is babble, which the VAD takes for speech
        # Each block's level, and its hops in which the VAD heard speech. It starts quiet: a call may open in mid-word.
        self._levels = deque([self.floor] * 2, WINDOW_HOPS // BLOCK_HOPS)
        self._speech = deque([0] * 2, WINDOW_HOPS // BLOCK_HOPS)
        self._wordless = deque([self.floor] * 2, WORDLESS_BLOCKS)  # the levels of the latest blocks with no speech
        self._block_power = 0.0
        self._block_speech = self._count = self._wordless_at = 0
        self._margin: float = MARGIN_DB
        self._wordless_floor = -200.0

    def push(self, level: float, *, speech: bool) -> None:
        self._block_power += 10 ** (level / 10)
        self._block_speech += speech
        self._count += 1
        if self._count % BLOCK_HOPS == 0:
            self._levels.append(10 * math.log10(self._block_power / BLOCK_HOPS))
            self._speech.append(self._block_speech)
            if not self._block_speech:
                self._wordless.append(self._levels[-1])
                self._wordless_at = self._count
            self._block_power, self._block_speech = 0.0, 0
        if self._count % EVERY_HOPS == 0:
            self._learn()

    def _learn(self) -> None:
        blocks = sorted(self._levels)
        self.floor, high = blocks[len(blocks) // 10], blocks[-1 - len(blocks) // 10]
        share = sum(self._speech) / (len(blocks) * BLOCK_HOPS)
        if share < 0.1 and self._count >= WINDOW_HOPS // 3:
            self.talks, self._margin, self._wordless_floor = False, MARGIN_DB, self.floor
        elif share > 0.5 and high - self.floor < STEADY_DB and self.floor > self._wordless_floor + SAME_ROOM_DB:
            self.talks, self._margin = True, high - self.floor + 2
        # A long sentence must not become its own background, or it would lose its soft ending.
        if not self.talks and self._count - self._wordless_at < LONGEST_BREATH_HOPS:
            self.floor = min(self.floor, sorted(self._wordless)[1])
        self.level = self.floor + self._margin
