"""What a caller needs from a transport: Realtime events and audio, both ways."""

from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict

from antiphon.audio import Audio
from antiphon.errors import CallError
from antiphon.printable import printable

RATE = 24_000
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")  # never reached through a proxy
# Some servers transcribe the user only when asked to, and this is the name that they all know.
WITH_TRANSCRIPTS = {"audio": {"input": {"transcription": {"model": "whisper-1"}}}}


class HungUp(CallError):
    """The far end ended the call in order."""

    def __init__(self) -> None:
        super().__init__("the far end hung up")


class Busy(CallError):
    """The server has no room for a call now, but may have later."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)  # or each event would get its own copy of the defaults


class Item(_Part):
    id: str | None = None


class Response(_Part):
    id: str | None = None
    status: str | None = None


class Failure(_Part):
    type: str | None = None
    message: str = "no reason given"


class ServerEvent(BaseModel):
    """The fields of any Realtime event that a caller reads."""

    type: str
    item_id: str = ""
    delta: str = ""
    transcript: str = ""
    text: str = ""
    item: Item = Item()
    session: dict[str, Any] | None = None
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


def authorisation(key: str | None) -> dict[str, str]:
    if key and not (key.isascii() and key.isprintable()):
        raise CallError("the API key has characters that an HTTP header cannot carry")
    return {"Authorization": f"Bearer {key}"} if key else {}


def refused(server: str, status: int, reason: str, usual_path: str) -> CallError:
    causes = {
        401: "the API key is missing or wrong",
        403: "access is denied; check the API key and the URL's path",
        404: f"nothing is at that path; the usual one is {usual_path}",
        503: "the server is full or not ready",
    }
    error = Busy if status == 503 else CallError
    return error(f"{server} refused the call (HTTP {status}): {causes.get(status) or printable(reason)}")
