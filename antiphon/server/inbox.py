"""A client's messages, waiting for their turn. The line is read meanwhile, so that its pings and its end are seen."""

import asyncio
import sys

from antiphon.server.realtime import Connection


class Inbox:
    def __init__(self, limit_bytes: int) -> None:
        self._queue: asyncio.Queue[str | bytes] = asyncio.Queue()
        self._limit_bytes, self._bytes = limit_bytes, 0
        self._taken = asyncio.Event()

    @property
    def full(self) -> bool:
        return self._bytes > self._limit_bytes

    def put(self, message: str | bytes) -> None:
        self._bytes += _weight(message)
        self._queue.put_nowait(message)

    async def room(self) -> None:
        while self.full:
            self._taken.clear()
            await self._taken.wait()

    async def emptied(self) -> None:
        await self._queue.join()

    async def deliver(self, connection: Connection) -> None:
        while True:
            await connection.receive(self._take(await self._queue.get()))
            self._queue.task_done()
            if not self._queue.empty():
                await asyncio.sleep(0)  # a flood of messages must not starve the other calls

    def _take(self, message: str | bytes) -> str | bytes:
        self._bytes -= _weight(message)
        self._taken.set()
        return message


def _weight(message: str | bytes) -> int:
    return sys.getsizeof(message)  # an empty one takes room too, and a character up to four bytes
