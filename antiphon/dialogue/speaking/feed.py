"""The parts of one reply as a model pushes them, in the shape of a generation."""

import asyncio

from antiphon.audio import Audio
from antiphon.engines.llm import ToolCall, Usage
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError

MAX_SECONDS, MAX_CHARACTERS, MAX_PARTS = 300, 200_000, 50_000


class Feed:
    def __init__(self) -> None:
        self.usage = Usage()
        self._parts: asyncio.Queue[str | ToolCall | Audio | EngineError | None] = asyncio.Queue()
        self._seconds, self._characters, self._count = 0.0, 0, 0

    def put(self, part: str | ToolCall | Audio) -> None:
        self._count += 1
        if isinstance(part, Audio):
            self._seconds += part.seconds
        else:
            self._characters += len(part if isinstance(part, str) else part.arguments)
        if self._seconds > MAX_SECONDS or self._characters > MAX_CHARACTERS or self._count > MAX_PARTS:
            raise EngineError("the model's reply is too long")
        self._parts.put_nowait(part)

    def end(self, error: str | None, usage: Usage) -> None:
        self.usage = usage
        self._parts.put_nowait(EngineError(error) if error else None)

    async def next(self, urgency: Urgency) -> str | ToolCall | Audio | None:
        if isinstance(part := await self._parts.get(), EngineError):
            raise part
        return part

    def close(self) -> None:
        """The relay tells the model, since it knows how much was heard."""
