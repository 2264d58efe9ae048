"""The Realtime protocol over WebRTC."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import httpx2
from aiortc import RTCSessionDescription

from antiphon.audio import Audio, Resampler
from antiphon.clients.connection import (
    LOOPBACK_NAMES,
    RATE,
    Connection,
    HungUp,
    Message,
    ServerEvent,
    authorisation,
    refused,
)
from antiphon.clients.gate import Gate
from antiphon.errors import CallError
from antiphon.printable import printable
from antiphon.rtc import opus
from antiphon.rtc.peer import CHANNEL, LOOPBACK, Peer, interface_addresses

CONNECT_S = 30


class WebRtcConnection:
    def __init__(self) -> None:
        self.peer = Peer([], self._on_audio)
        self.opened = asyncio.Event()
        self._channel = self.peer.connection.createDataChannel(CHANNEL)
        self._channel.on("open", self.opened.set)
        self._channel.on("message", self._on_message)
        self._channel.on("close", lambda: self._inbox.put_nowait(HungUp()))
        self._inbox: asyncio.Queue[Message | CallError] = asyncio.Queue()
        self._gate, self._resampler = Gate(), Resampler(opus.CLOCK, RATE)

    async def send(self, event: dict[str, Any]) -> None:
        # The server does the playing here, and truncates by itself.
        if self._channel.readyState == "open" and event["type"] != "conversation.item.truncate":
            self._channel.send(json.dumps(event))

    async def send_audio(self, audio: Audio) -> None:
        self.peer.send(audio.at(opus.RATE))

    async def receive(self) -> Message:
        if isinstance(message := await self._inbox.get(), CallError):
            raise message
        return message

    def lose(self, *_: object) -> None:
        self._inbox.put_nowait(CallError("the call was dropped"))

    def _on_audio(self, audio: Audio) -> None:
        if reply := self._gate.let_through(self._resampler.push(audio)):
            self._inbox.put_nowait(reply)

    def _on_message(self, message: str | bytes) -> None:
        try:
            event = ServerEvent.model_validate_json(message)
        except ValueError:
            self._inbox.put_nowait(CallError("the server sent a message that is not a Realtime event"))
            return
        if event.type == "response.content_part.added":
            self._gate.item_id = event.item_id
        self._inbox.put_nowait(event)


@contextlib.asynccontextmanager
async def dial(url: str, key: str | None) -> AsyncIterator[Connection]:
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL as error:
        raise CallError("the URL must look like http://HOST:PORT/v1/realtime/calls") from error
    server, local = address.netloc.decode(), address.host in LOOPBACK_NAMES  # the rest of a URL may hold a secret
    connection, headers = WebRtcConnection(), authorisation(key) | {"Content-Type": "application/sdp"}
    peer = connection.peer
    try:
        offer = await peer.describe([LOOPBACK] if local else interface_addresses())
        try:
            async with (
                asyncio.timeout(CONNECT_S),
                httpx2.AsyncClient(mounts={"all://": None} if local else None) as http,
            ):
                answer = await http.post(address, content=offer, headers=headers, timeout=None)
                if not answer.is_success:
                    raise refused(server, answer.status_code, answer.reason_phrase, "/v1/realtime/calls")
                await peer.connection.setRemoteDescription(RTCSessionDescription(answer.text, "answer"))
                if not await peer.connected():
                    raise TimeoutError
                await connection.opened.wait()
        except TimeoutError:
            raise CallError(f"WebRTC could not connect to {server}; a ws:// URL needs no UDP") from None
        except httpx2.HTTPError as error:
            raise CallError(f"cannot reach {server}: {printable(str(error)) or type(error).__name__}") from error
        except (ValueError, AssertionError) as error:
            raise CallError(f"{server} did not answer with SDP; the usual path is /v1/realtime/calls") from error
        watching = asyncio.create_task(peer.gone())
        watching.add_done_callback(connection.lose)
        try:
            yield connection
        finally:
            watching.cancel()
    finally:
        await peer.close()
