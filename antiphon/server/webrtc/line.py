"""One WebRTC call. It only moves audio and messages."""

import asyncio
import contextlib
from collections.abc import Sequence

import pydantic_core
from aiortc import RTCDataChannel, RTCIceServer, RTCSessionDescription

from antiphon.audio import Audio
from antiphon.rtc import opus
from antiphon.rtc.peer import CHANNEL, Peer
from antiphon.server.inbox import Inbox
from antiphon.server.pacing import beats
from antiphon.server.racing import first_to_end
from antiphon.server.realtime import Connection, Terms
from antiphon.server.realtime.announcer import Json
from antiphon.server.webrtc.offer import malformed

LEAD_S = 0.06  # the audio waits here and not in the network, so this need only outlast a busy moment
CONNECT_S = 10.0
CHANNEL_S = 1.0  # a client with no data channel can still talk
MAX_UNHEARD_S = 60.0
MAX_WAITING_BYTES = 8 << 20  # in either direction; a client past any of these limits is cut off


class Line:
    def __init__(self, ice_servers: Sequence[RTCIceServer]) -> None:
        self.ended = asyncio.Event()  # set it to hang up
        self._peer = Peer(ice_servers, self._on_audio)
        self._peer.connection.on("datachannel", self._on_channel)
        self._channel: RTCDataChannel | None = None
        self._has_channel = asyncio.Event()
        self._heard: asyncio.Queue[Audio] = asyncio.Queue()
        self._inbox = Inbox(MAX_WAITING_BYTES)
        self._unsent: list[str] = []
        self._unsent_bytes = 0
        self._unheard_s = 0.0
        self._listening = False
        self._connection: Connection | None = None

    async def answer(self, offer: RTCSessionDescription, addresses: Sequence[str]) -> str:
        try:
            await self._peer.connection.setRemoteDescription(offer)
            return await self._peer.describe(addresses)
        except Exception as error:  # as with its parser, aiortc has no one kind of error for a bad offer
            raise malformed(str(error)[:200] or "it is incomplete") from error

    async def carry(self, terms: Terms) -> asyncio.Task[None] | None:
        """Returns when the call is over, with the task that winds its program down if it ever began."""
        try:
            await first_to_end(self._converse(terms), self.ended.wait())
        finally:
            winding_down = self._connection.close() if self._connection else None
        return winding_down

    async def close(self) -> None:
        await self._peer.close()

    async def _converse(self, terms: Terms) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._peer.connected(), CONNECT_S)
        if self._peer.connection.connectionState != "connected":
            return
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._has_channel.wait(), CHANNEL_S)
        connection = self._connection = Connection(terms, self._send, output_rate=opus.RATE)
        self._listening = True
        ways = self._hear(connection), self._inbox.deliver(connection), self._speak(connection)
        await first_to_end(*ways, connection.hung_up.wait(), self._peer.gone())

    async def _hear(self, connection: Connection) -> None:
        while True:
            audio = await self._heard.get()
            self._unheard_s -= audio.seconds
            await connection.hear(audio)
            await asyncio.sleep(0)  # a flood must not starve the other calls

    async def _speak(self, connection: Connection) -> None:
        assert connection.output
        async for _ in beats(opus.FRAME_S):
            self._peer.send(connection.output.take(opus.FRAME))

    def _on_audio(self, audio: Audio) -> None:
        if self._unheard_s > MAX_UNHEARD_S:
            self.ended.set()
        elif self._listening and audio.seconds:
            self._unheard_s += audio.seconds
            self._heard.put_nowait(audio)

    def _on_channel(self, channel: RTCDataChannel) -> None:
        if self._channel is None and channel.label == CHANNEL:
            self._channel = channel
            channel.on("message", self._on_message)
            channel.on("close", self.ended.set)
            self._has_channel.set()
            while self._unsent:
                self._transmit(channel, self._unsent.pop(0))

    def _on_message(self, message: str | bytes) -> None:
        if self._inbox.full:
            self.ended.set()
        else:
            self._inbox.put(message)

    def _send(self, event: Json) -> None:
        message = pydantic_core.to_json(event).decode()
        if self._channel:
            self._transmit(self._channel, message)
        elif self._unsent_bytes < MAX_WAITING_BYTES // 8:  # for a channel that opens late
            self._unsent.append(message)
            self._unsent_bytes += len(message)

    def _transmit(self, channel: RTCDataChannel, message: str) -> None:
        if channel.readyState != "open" or channel.bufferedAmount > MAX_WAITING_BYTES:
            self.ended.set()
            return
        try:
            channel.send(message)
        except ValueError:  # longer than the peer takes
            if self._connection:
                self._connection.too_long_to_send()
