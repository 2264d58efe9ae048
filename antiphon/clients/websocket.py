"""The Realtime protocol over a WebSocket."""

import base64
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS, Decoder
from antiphon.clients.connection import AgentAudio, Connection, Message, ServerEvent
from antiphon.errors import CallError
from antiphon.printable import printable

_CODEC = CODECS["audio/pcm"]
_MAX_MESSAGE_BYTES = 32 << 20
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REFUSALS = {
    401: "the API key is missing or wrong",
    403: "access is denied; check the API key and the URL's path",
    404: "nothing is at that path; the usual one is /v1/realtime",
    503: "the server is full or not ready",
}


class WebSocketConnection:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._decoder = Decoder(_CODEC)
        self._last_event = ServerEvent(type="")

    async def send(self, event: dict[str, Any]) -> None:
        with contextlib.suppress(ConnectionClosed):
            await self._socket.send(json.dumps(event))

    async def send_audio(self, audio: Audio) -> None:
        await self.send({"type": "input_audio_buffer.append", "audio": base64.b64encode(_CODEC.encode(audio)).decode()})

    async def receive(self) -> Message:
        try:
            event = self._last_event = ServerEvent.model_validate(json.loads(await self._socket.recv()))
            if event.type == "response.output_audio.delta":
                return AgentAudio(event.item_id, self._decoder.push(base64.b64decode(event.delta)))
            return event
        except ConnectionClosed as closed:
            cause = self._last_event.error.message if self._last_event.type == "error" else str(closed)
            raise CallError(f"the call was dropped: {printable(cause)}") from closed
        except ValueError as error:
            raise CallError("the server sent a message that is not a Realtime event") from error


@contextlib.asynccontextmanager
async def dial(url: str, key: str | None) -> AsyncIterator[Connection]:
    socket = await _open(url, key)
    try:
        yield WebSocketConnection(socket)
    finally:
        await socket.close()


async def _open(url: str, key: str | None) -> ClientConnection:
    try:
        address = parse_uri(url)
    except (InvalidURI, ValueError) as error:
        raise CallError("the URL must look like ws://HOST:PORT/v1/realtime, or start with wss://") from error
    if key and not (key.isascii() and key.isprintable()):
        raise CallError("the API key has characters that an HTTP header cannot carry")
    server = f"{address.host}:{address.port}"  # the rest of a URL may hold a secret
    try:
        return await connect(
            url,
            additional_headers={"Authorization": f"Bearer {key}"} if key else None,
            proxy=None if address.host in _LOOPBACK else True,
            compression=None,
            max_size=_MAX_MESSAGE_BYTES,
        )
    except InvalidStatus as error:
        status = error.response.status_code
        cause = _REFUSALS.get(status) or printable(error.response.reason_phrase)
        raise CallError(f"{server} refused the call (HTTP {status}): {cause}") from error
    except (OSError, WebSocketException) as error:
        raise CallError(f"cannot reach {server}: {printable(str(error)) or type(error).__name__}") from error
