"""A caller's end of a line that carries only audio, in the shape of a Realtime connection."""

import asyncio
from collections.abc import Callable
from typing import Any

from antiphon.audio import Audio, Resampler, Samples, join
from antiphon.clients.connection import RATE, HungUp, Message, ServerEvent
from antiphon.clients.gate import Gate
from antiphon.clients.playback import FRAME_S
from antiphon.errors import CallError


class AudioLine:
    """The transport feeds `heard`, and calls `lose` when the line is gone."""

    def __init__(self, rate: int, send: Callable[[Samples], None]) -> None:
        """`send` gets whole frames of 20 ms at `rate`."""
        self._send, self._size = send, round(FRAME_S * rate)
        self._outward, self._inward, self._gate = Resampler(RATE, rate), Resampler(rate, RATE), Gate()
        self._unsent = Audio.silence(FRAME_S / 4, rate).samples  # more than the resampler holds back
        self._inbox: asyncio.Queue[Message | CallError] = asyncio.Queue()

    def heard(self, audio: Audio) -> None:
        if reply := self._gate.let_through(self._inward.push(audio)):
            self._inbox.put_nowait(reply)

    def tell(self, event: ServerEvent) -> None:
        self._inbox.put_nowait(event)

    def lose(self, cause: str | None = None) -> None:
        self._inbox.put_nowait(CallError(f"the call was dropped: {cause}") if cause else HungUp())

    async def send(self, event: dict[str, Any]) -> None:
        """Such a line has no session to change, so the server's own settings apply."""
        if event["type"] == "session.update":
            self.tell(ServerEvent(type="session.updated"))

    async def send_audio(self, audio: Audio) -> None:
        self._unsent = join([self._unsent, self._outward.push(audio).samples])
        while len(self._unsent) >= self._size:
            frame, self._unsent = self._unsent[: self._size], self._unsent[self._size :]
            self._send(frame)

    async def receive(self) -> Message:
        if isinstance(message := await self._inbox.get(), CallError):
            raise message
        return message
