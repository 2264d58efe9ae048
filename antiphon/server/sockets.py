"""Limits below the app, on connections that stall or flood. All that reaches into uvicorn's protocols is here."""

import asyncio

import h11
from uvicorn._types import ASGISendEvent
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.utils import ClientDisconnected
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import CTRL_OPCODES, Frame

from antiphon.server.allowance import Allowance

PATIENCE_S = 10.0  # for a request's head, and for a client to read on
MAX_CONNECTIONS = 512  # past this, the one that has waited longest for a request makes room
MAX_HEAD_BYTES, MAX_HEAD_LINES = 64 << 10, 200
MAX_LINES_AT_ONCE = 4000  # each chunk of a body has two, and takes as long to parse as many kilobytes

FRAMES = 1500, 500  # a burst, and a number for each second
BYTES_PER_FRAME = 100  # this much data pays for one more
CONTROL_FRAMES = 20  # what a ping or a pong counts as
PIECE_BYTES = 4096  # parsed between looks at the allowance; one read may hold 40,000 frames


class Http(H11Protocol):
    _timer: asyncio.TimerHandle | None = None
    _unsent = 0
    _since = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()
        if len(self.connections) > MAX_CONNECTIONS:
            waiting = [other for other in self.connections if isinstance(other, Http) and other._awaits_request]
            min(waiting, key=lambda other: other._since, default=self).transport.abort()

    def data_received(self, data: bytes) -> None:
        head = data.partition(b"\r\n\r\n")[0] if self.conn.their_state is h11.IDLE else b""
        if head.count(b"\n") > MAX_HEAD_LINES or data.count(b"\r\n") > MAX_LINES_AT_ONCE:
            self.transport.abort()
        else:
            super().data_received(data)

    def on_response_complete(self) -> None:
        self._watch()
        super().on_response_complete()

    def handle_websocket_upgrade(self, event: h11.Request) -> None:
        self._stop_watching()
        super().handle_websocket_upgrade(event)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_watching()
        super().connection_lost(exc)

    @property
    def _awaits_request(self) -> bool:
        return (self.cycle is None or self.cycle.response_complete) and not self.transport.is_closing()

    def _watch(self) -> None:
        self._stop_watching()
        if self in self.connections:
            self._since, self._timer = self.loop.time(), self.loop.call_later(PATIENCE_S, self._check)

    def _stop_watching(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _check(self) -> None:
        before, self._unsent = self._unsent, self.transport.get_write_buffer_size()
        if self._unsent == before if self._unsent else self._awaits_request:
            self.transport.abort()
        else:
            self._watch()


class WebSocket(WebSocketsSansIOProtocol):
    _heard = False  # since the last look at the ping

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._frames = Allowance(*FRAMES)

    def data_received(self, data: bytes) -> None:
        self._heard = True
        for start in range(0, len(data), PIECE_BYTES):
            if not self.transport.is_closing():
                super().data_received(data[start : start + PIECE_BYTES])

    def handle_events(self) -> None:
        frames = [event for event in self.conn.events if isinstance(event, Frame)]
        if frames and self._frames.spend(sum(map(_cost, frames))):
            self.conn.fail(1008, "too many small frames")
            self.handle_parser_exception()
        else:
            super().handle_events()

    async def send(self, message: ASGISendEvent) -> None:
        if message["type"] == "websocket.send" and self.transport.is_closing():
            raise ClientDisconnected  # uvicorn learns of it a turn of the loop later, and asyncio warns of each write
        await super().send(message)

    def send_keepalive_ping(self) -> None:
        self._heard = False
        super().send_keepalive_ping()

    def keepalive_timeout(self) -> None:
        """The pong may be behind a file that is still being read."""
        if (self._heard or self.read_paused) and self.writable.is_set() and self.ping_timeout:
            self._heard, self.pong_timer = False, self.loop.call_later(self.ping_timeout, self.keepalive_timeout)
        else:
            super().keepalive_timeout()
            self.transport.abort()

    def on_task_complete(self, task: asyncio.Task[None]) -> None:
        super().on_task_complete(task)
        if not self.disconnected:  # `close` would wait for good on a client that has stopped reading
            if self.close_timer:
                self.close_timer.cancel()
            self.close_timer = self.loop.call_later(PATIENCE_S, self.transport.abort)


def _cost(frame: Frame) -> float:
    return CONTROL_FRAMES if frame.opcode in CTRL_OPCODES else max(0.0, 1 - len(frame.data) / BYTES_PER_FRAME)
