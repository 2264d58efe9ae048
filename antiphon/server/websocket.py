"""The WebSocket transport. It only moves messages."""

import asyncio
import contextlib
from collections.abc import Callable

import pydantic_core
from starlette.websockets import WebSocket, WebSocketDisconnect

from antiphon.server.realtime import Connection
from antiphon.server.realtime.announcer import Json

MAX_MESSAGE_BYTES = 21 << 20  # the protocol's 15 MiB of audio, in base64
MAX_UNSENT_BYTES = 32 << 20  # a client this far behind has stopped reading, and is cut off


async def carry(socket: WebSocket, connect: Callable[[Callable[[Json], None]], Connection]) -> None:
    await socket.accept("realtime" if "realtime" in socket.scope.get("subprotocols", []) else None)
    outbox = _Outbox()
    connection = connect(outbox.put)
    tasks = [asyncio.create_task(work) for work in (_read(socket, connection), outbox.drain(socket), outbox.overflow())]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        connection.close()


async def _read(socket: WebSocket, connection: Connection) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        await connection.receive(message.get("text") or message.get("bytes") or "")
        await asyncio.sleep(0)  # a flood of messages must not starve the other calls


class _Outbox:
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
