"""The Realtime protocol over a WebSocket."""

import base64
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.frames import CloseCode
from websockets.uri import parse_uri

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS, Decoder
from antiphon.clients.connection import (
    LOOPBACK_NAMES,
    AgentAudio,
    Connection,
    HungUp,
    Message,
    ServerEvent,
    authorisation,
    refused,
)
from antiphon.errors import CallError
from antiphon.printable import printable

_CODEC = CODECS["audio/pcm"]
_MAX_MESSAGE_BYTES = 32 << 20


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
            if closed.rcvd and closed.rcvd.code == CloseCode.NORMAL_CLOSURE and self._last_event.type != "error":
                raise HungUp from closed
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
    server = f"{address.host}:{address.port}"  # the rest of a URL may hold a secret
    try:
        return await connect(
            url,
            additional_headers=authorisation(key),
            proxy=None if address.host in LOOPBACK_NAMES else True,
            compression=None,
            max_size=_MAX_MESSAGE_BYTES,
        )
    except InvalidStatus as error:
        raise refused(server, error.response.status_code, error.response.reason_phrase, "/v1/realtime") from error
    except (OSError, WebSocketException) as error:
        raise CallError(f"cannot reach {server}: {printable(str(error)) or type(error).__name__}") from error
