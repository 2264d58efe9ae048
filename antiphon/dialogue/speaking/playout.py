"""Sends a reply's audio a small lead ahead of the loudspeaker, and keeps the ledger of what has been played."""

import asyncio
from collections.abc import Callable

import numpy as np

from antiphon.audio import Audio, Samples
from antiphon.dialogue.events import Response, ResponseAudio, ResponseText
from antiphon.dialogue.speaking.track import Track
from antiphon.engines.llm import ToolCall

FRAME_S = 0.02
UNPACED_FRAME_S = 0.5
DUCKED = 10 ** (-18 / 20)


class Playout:
    """With a lead of None, everything is sent as soon as it exists and cannot be held."""

    def __init__(
        self,
        response: Response,
        track: Track,
        lead_s: float | None,
        emit: Callable[[ResponseAudio | ResponseText], None],
        call_tool: Callable[[ToolCall], None],
    ) -> None:
        self._response, self._track, self._lead_s = response, track, lead_s
        self._emit, self._call_tool = emit, call_tool
        self._clock: Callable[[], float] = asyncio.get_running_loop().time
        self._dry_at = 0.0  # when the listener will have played all that was sent
        self._gain = self._wanted_gain = 1.0

    @property
    def seconds_played(self) -> float:
        return max(0.0, self._response.item.seconds - self._queued)

    @property
    def _queued(self) -> float:
        return max(0.0, self._dry_at - self._clock())

    def set_gain(self, gain: float) -> None:
        """A gain of 0 holds the reply where it is."""
        self._wanted_gain = gain
        self._track.wake()

    async def run(self) -> None:
        """Returns when all has been played, or, unpaced, sent."""
        track = self._track
        while not (track.finished and track.empty and not track.calls):
            # A call waits for the words before it to begin, not to end; and not while the user may be objecting.
            if track.calls and self._wanted_gain == 1 and (track.touched or track.empty):
                self._call_tool(track.calls.popleft())
            elif track.empty or self._wanted_gain == 0 == (self._gain if track.started else 0):
                await track.changed()
            elif self._lead_s is not None and (early := self._queued + FRAME_S - max(self._lead_s, FRAME_S)) > 0.001:
                await asyncio.sleep(early)
            else:
                self._send(*track.take(UNPACED_FRAME_S if self._lead_s is None else FRAME_S))
        if self._lead_s is not None:
            await asyncio.sleep(self._queued)

    def _send(self, samples: Samples, words: list[tuple[float, str]]) -> None:
        item = self._response.item
        if len(samples):
            if not self._gain == self._wanted_gain == 1:  # a change is spread over the frame, or it would click
                samples = samples * np.linspace(self._gain, self._wanted_gain, len(samples), dtype=np.float32)
            audio, self._gain = Audio(samples, self._track.rate), self._wanted_gain
            queued = self._queued
            self._dry_at = self._clock() + queued + audio.seconds
            item.seconds += audio.seconds
            self._emit(ResponseAudio(self._response, audio, queued))
        for at, written in words:
            item.add_word(written, at)
            self._emit(ResponseText(self._response, written))
