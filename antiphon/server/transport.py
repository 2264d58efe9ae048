"""What the gateway needs of a transport whose calls outlive any HTTP request."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from typing import Any

from starlette.routing import BaseRoute

from antiphon.server.access import Guard
from antiphon.server.admission import Admission
from antiphon.settings import Settings

log = logging.getLogger(__name__)

GOODBYE_S = 2.0


class Transport:
    """A bad setting raises `InputError`."""

    def __init__(self, settings: Settings, guard: Guard, admission: Admission) -> None:
        self.settings, self.guard, self.admission = settings, guard, admission
        self.address = ""  # at which callers reach it, once it runs
        self.stopping = asyncio.Event()  # each call ends when this is set
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def routes(self) -> Sequence[BaseRoute]:
        return ()

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        yield

    async def withdraw(self) -> None:
        """Tells whoever sends it calls to send no more."""

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.stopping = asyncio.Event()  # an app that it is mounted in may be started again
        async with self.listening():
            try:
                yield
            finally:
                await self.end_calls()

    async def end_calls(self) -> None:
        """They get a moment to say goodbye."""
        self.stopping.set()
        await self._await_calls()
        for late in self._tasks:
            late.cancel()
        await self._await_calls()  # they still have sockets to close

    @contextlib.contextmanager
    def ending(self, end: Callable[[], None]) -> Iterator[None]:
        """Around a call. `end` is called if the server stops, and after the call in any case."""
        stopping = asyncio.create_task(self.stopping.wait())
        stopping.add_done_callback(lambda _: end())
        try:
            yield
        finally:
            stopping.cancel()

    async def _await_calls(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=GOODBYE_S)

    def start_call(self, call: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(call))
        task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A call failed", exc_info=error)
