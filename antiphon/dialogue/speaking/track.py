"""A reply's audio, words and tool calls, waiting between the voice that makes them and the playout that sends them."""

import asyncio
from collections import deque

import numpy as np

from antiphon.audio import Audio, Samples, join
from antiphon.engines.llm import ToolCall


class Track:
    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.finished = False  # nothing more will be added
        self.calls: deque[ToolCall] = deque()
        self._samples: Samples = np.zeros(0, np.float32)
        self._words: deque[tuple[float, str]] = deque()  # each with its time from the start of the reply
        self._taken = 0
        self.touched = False  # audio or words have been taken
        self._changed = asyncio.Event()

    @property
    def seconds_ready(self) -> float:
        return len(self._samples) / self.rate

    @property
    def empty(self) -> bool:
        return not len(self._samples) and not self._words

    @property
    def started(self) -> bool:
        return self._taken > 0

    @property
    def text_ready(self) -> str:
        return "".join(written for _, written in self._words)

    def add_word(self, written: str, at: float) -> None:
        self._words.append((at, written))
        self.wake()

    def add_audio(self, audio: Audio) -> None:
        self._samples = join([self._samples, audio.at(self.rate)])
        self.wake()

    def add_call(self, call: ToolCall) -> None:
        self.calls.append(call)
        self.wake()

    def finish(self) -> None:
        self.finished = True
        self.wake()

    def take(self, seconds: float) -> tuple[Samples, list[tuple[float, str]]]:
        """Up to this much audio, and the words that sound by its end."""
        count = round(seconds * self.rate)
        samples, self._samples = self._samples[:count], self._samples[count:]
        self._taken += len(samples)
        self.touched = True
        words = []
        while self._words and (self._words[0][0] <= self._taken / self.rate or not len(self._samples)):
            words.append(self._words.popleft())
        self.wake()
        return samples, words

    def wake(self) -> None:
        self._changed.set()
        self._changed.clear()  # those who were waiting still wake

    async def changed(self) -> None:
        await self._changed.wait()
