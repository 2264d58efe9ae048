"""The WebSocket transport. It only moves messages."""

import asyncio
import contextlib

import pydantic_core
from starlette.websockets import WebSocket, WebSocketDisconnect

from antiphon.server.inbox import Inbox
from antiphon.server.racing import first_to_end
from antiphon.server.realtime import Connection, Terms
from antiphon.server.realtime.announcer import Json

MAX_MESSAGE_BYTES = 21 << 20  # the protocol's 15 MiB of audio, in base64
MAX_UNSENT_BYTES = 32 << 20  # a client this far behind has stopped reading, and is cut off
MAX_UNREAD_BYTES = 20 << 20  # then reading pauses; a microphone sends less while the slowest engine loads
PARTING_S = 0.5  # for the last messages of either side


async def carry(socket: WebSocket, terms: Terms) -> asyncio.Task[None]:
    """Returns when the call is over, with the task that winds its program down."""
    inbox, outbox = Inbox(MAX_UNREAD_BYTES), Outbox()
    connection = Connection(terms, outbox.put)
    try:
        await socket.accept("realtime" if "realtime" in socket.scope.get("subprotocols", []) else None)
        ways = _read(socket, inbox), inbox.deliver(connection), outbox.drain(socket)
        await first_to_end(*ways, outbox.overflow(), _hang_up(socket, connection))
    finally:
        winding_down = connection.close()
    return winding_down


async def _hang_up(socket: WebSocket, connection: Connection) -> None:
    await connection.hung_up.wait()
    ending = connection.lifetime.ending
    with contextlib.suppress(TimeoutError, WebSocketDisconnect, RuntimeError):
        async with asyncio.timeout(PARTING_S):
            await socket.close(1008 if ending == "rate_limit_exceeded" else 1000, ending or "The agent ended the call.")


async def _read(socket: WebSocket, inbox: Inbox) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        inbox.put(message.pop("text", None) or message.pop("bytes", None) or "")
        await inbox.room()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(PARTING_S):
            await inbox.emptied()


class Outbox:
    def __init__(self) -> None:
        self._queue: asyncio.Queue[str] = asyncio.Queue()
        self._bytes = 0
        self._full = asyncio.Event()

    def put(self, event: Json) -> None:
        message = pydantic_core.to_json(event).decode()
        self._bytes += len(message)
        self._queue.put_nowait(message)
        if self._bytes > MAX_UNSENT_BYTES:
            self._full.set()

    async def overflow(self) -> None:
        await self._full.wait()

    async def drain(self, socket: WebSocket) -> None:
        # uvicorn raises RuntimeError for a send on a connection that it has closed itself.
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):
            while True:
                message = await self._queue.get()
                await socket.send_text(message)
                self._bytes -= len(message)
