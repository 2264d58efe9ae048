"""What a caller needs from a transport: Realtime events and audio, both ways."""

from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel

from antiphon.audio import Audio

RATE = 24_000


class Response(BaseModel):
    id: str | None = None
    status: str | None = None


class Failure(BaseModel):
    message: str = "no reason given"


class ServerEvent(BaseModel):
    """The fields of any Realtime event that a caller reads."""

    type: str
    item_id: str = ""
    delta: str = ""
    transcript: str = ""
    response: Response = Response()
    error: Failure = Failure()


@dataclass(frozen=True)
class AgentAudio:
    item_id: str
    audio: Audio


Message = ServerEvent | AgentAudio


class Connection(Protocol):
    """Audio is at `RATE`. Sending on a lost connection does nothing, so that `receive` can report why it was lost."""

    async def send(self, event: dict[str, Any]) -> None: ...

    async def send_audio(self, audio: Audio) -> None: ...

    async def receive(self) -> Message:
        """The next message, or a `CallError` once there can be no more."""
