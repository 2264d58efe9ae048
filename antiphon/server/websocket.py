"""The WebSocket transport. It only moves messages."""

import asyncio
import contextlib

import pydantic_core
from starlette.websockets import WebSocket, WebSocketDisconnect

from antiphon.server.racing import first_to_end
from antiphon.server.realtime import Connection, Terms
from antiphon.server.realtime.announcer import Json

MAX_MESSAGE_BYTES = 21 << 20  # the protocol's 15 MiB of audio, in base64
MAX_UNSENT_BYTES = 32 << 20  # a client this far behind has stopped reading, and is cut off


async def carry(socket: WebSocket, terms: Terms) -> asyncio.Task[None]:
    """Returns when the call is over, with the task that winds its program down."""
    outbox = Outbox()
    connection = Connection(terms, outbox.put)
    try:
        await socket.accept("realtime" if "realtime" in socket.scope.get("subprotocols", []) else None)
        await first_to_end(
            _read(socket, connection), outbox.drain(socket), outbox.overflow(), _hang_up(socket, connection)
        )
    finally:
        winding_down = connection.close()
    return winding_down


async def _hang_up(socket: WebSocket, connection: Connection) -> None:
    await connection.hung_up.wait()
    await socket.close(1000, "The agent ended the call.")


async def _read(socket: WebSocket, connection: Connection) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        await connection.receive(message.get("text") or message.get("bytes") or "")
        await asyncio.sleep(0)  # a flood of messages must not starve the other calls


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
