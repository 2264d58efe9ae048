"""Plays Twilio's part: the signed webhook, the stream that its answer names, and the playing with its marks."""

import asyncio
import base64
import contextlib
import itertools
import json
import secrets
from collections import deque
from collections.abc import AsyncIterator
from typing import Any
from xml.etree import ElementTree

import httpx2
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.uri import parse_uri

from antiphon.audio import Audio, Samples
from antiphon.audio.codecs import CODECS
from antiphon.carriers.twilio import (
    FORMAT,
    SIGNATURE_HEADER,
    WEBHOOK_PATH,
    Mark,
    Media,
    Message,
    RequestValidator,
    message,
)
from antiphon.clients.connection import LOOPBACK_NAMES, Connection
from antiphon.clients.line import AudioLine
from antiphon.clients.playback import FRAME_S
from antiphon.errors import CallError
from antiphon.printable import printable

CONNECT_S = 15

_CODEC = CODECS[FORMAT]
_SILENCE = b"\xff"
_HINTS = {
    403: "the key must be the server's Twilio auth token, and the URL its --public-url if it has one",
    404: "it has no Twilio auth token, or is at another path",
}


class _Stream(AudioLine):
    """For each frame that it sends, it plays one."""

    def __init__(self, socket: ClientConnection, call: dict[str, str]) -> None:
        super().__init__(_CODEC.rate, self._exchange)
        self._socket, self._sid = socket, _sid("MZ")
        self._ids = {"accountSid": call["AccountSid"], "callSid": call["CallSid"]}
        self._outbox: deque[dict[str, Any]] = deque()
        self._sequence, self._chunks = itertools.count(1), itertools.count(1)
        self._unplayed = bytearray()
        self._played_bytes = 0
        self._marks: deque[tuple[int, str]] = deque()  # each with the count of played bytes at which it is due

    async def start(self, parameters: dict[str, str]) -> None:
        self._outbox.append({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        audio = {"encoding": "audio/x-mulaw", "sampleRate": _CODEC.rate, "channels": 1}
        about = {"streamSid": self._sid, "tracks": ["inbound"], "customParameters": parameters, "mediaFormat": audio}
        self._post("start", **self._ids, **about)
        await self._flush()

    async def stop(self) -> None:
        self._post("stop", **self._ids)
        await self._flush()

    async def send_audio(self, audio: Audio) -> None:
        await super().send_audio(audio)
        await self._flush()

    async def read(self) -> None:
        try:
            while True:
                match Message.model_validate_json(await self._socket.recv()):
                    case Message(event="media", media=Media(payload=payload)):
                        self._unplayed += payload
                    case Message(event="mark", mark=Mark(name=name)):
                        self._marks.append((self._played_bytes + len(self._unplayed), name))
                    case Message(event="clear"):
                        self._take(len(self._unplayed))
        except ConnectionClosed:
            self.lose()
        except ValueError:
            self.lose("the server sent a message that Twilio would not understand")

    def _exchange(self, frame: Samples) -> None:
        chunk, payload = next(self._chunks), base64.b64encode(_CODEC.encode(Audio(frame, _CODEC.rate))).decode()
        since_start_ms = round((chunk - 1) * FRAME_S * 1000)
        self._post("media", track="inbound", chunk=str(chunk), timestamp=str(since_start_ms), payload=payload)
        self.heard(_CODEC.decode(self._take(len(frame)).ljust(len(frame), _SILENCE)))

    def _take(self, count: int) -> bytes:
        taken, self._unplayed[:count] = bytes(self._unplayed[:count]), b""
        self._played_bytes += len(taken)
        while self._marks and self._marks[0][0] <= self._played_bytes:
            self._post("mark", name=self._marks.popleft()[1])
        return taken

    def _post(self, event: str, /, **part: Any) -> None:
        self._outbox.append(message(event, self._sid, **part) | {"sequenceNumber": str(next(self._sequence))})

    async def _flush(self) -> None:
        while self._outbox:
            with contextlib.suppress(ConnectionClosed):
                await self._socket.send(json.dumps(self._outbox.popleft()))


@contextlib.asynccontextmanager
async def dial(url: str, key: str | None) -> AsyncIterator[Connection]:
    if not key:
        raise CallError("a twilio+ URL needs the server's Twilio auth token as its key: set --api-key")
    signer = RequestValidator(key)
    call = {"AccountSid": _sid("AC"), "CallSid": _sid("CA"), "From": "client:antiphon", "Direction": "inbound"}
    stream_url, parameters = await _ring(_webhook(url), signer, call)
    async with await _open(stream_url, signer) as socket:
        stream = _Stream(socket, call)
        await stream.start(parameters)
        reading = asyncio.create_task(stream.read())
        try:
            yield stream
        finally:
            reading.cancel()
            await stream.stop()


def _webhook(url: str) -> httpx2.URL:
    with contextlib.suppress(httpx2.InvalidURL):
        base = httpx2.URL(url.partition("+")[2])
        if base.host and (base.port or 0) < 1 << 16:
            return base.copy_with(path=base.path.rstrip("/").removesuffix(WEBHOOK_PATH) + WEBHOOK_PATH)
    raise CallError("the URL must look like twilio+http://HOST:PORT, with any path under which the server is mounted")


async def _ring(webhook: httpx2.URL, signer: RequestValidator, call: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Returns the stream's URL and its parameters."""
    server, local = webhook.netloc.decode(), webhook.host in LOOPBACK_NAMES  # the rest of a URL may hold a secret
    headers = {SIGNATURE_HEADER: signer.compute_signature(str(webhook), call)}
    try:
        async with httpx2.AsyncClient(mounts={"all://": None} if local else None, timeout=CONNECT_S) as http:
            answer = await http.post(webhook, data=call, headers=headers)
        if not answer.is_success:
            raise _refused(server, answer.status_code)
        orders = ElementTree.fromstring(answer.content)
    except httpx2.HTTPError as error:
        raise CallError(f"cannot reach {server}: {printable(str(error)) or type(error).__name__}") from error
    except ElementTree.ParseError as error:
        raise CallError(f"{server} did not answer with TwiML") from error
    if (stream := orders.find("Connect/Stream")) is None:
        raise CallError(f"{server} {'named no stream' if orders.find('Reject') is None else 'is busy'}")
    return stream.get("url", ""), {each.get("name", ""): each.get("value", "") for each in stream.iter("Parameter")}


async def _open(url: str, signer: RequestValidator) -> ClientConnection:
    try:
        return await connect(
            url,
            additional_headers={SIGNATURE_HEADER: signer.compute_signature(url, {})},
            proxy=None if parse_uri(url).host in LOOPBACK_NAMES else True,
            compression=None,
        )
    except InvalidStatus as error:
        raise _refused("the stream", error.response.status_code) from error
    except (OSError, ValueError, WebSocketException) as error:
        raise CallError(f"cannot reach the stream: {printable(str(error)) or type(error).__name__}") from error


def _refused(who: str, status: int) -> CallError:
    return CallError(f"{who} refused the call (HTTP {status}): {_HINTS.get(status, 'no reason given')}")


def _sid(kind: str) -> str:
    return kind + secrets.token_hex(16)
