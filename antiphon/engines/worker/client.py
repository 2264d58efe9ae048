"""The server's end of the line to the worker process."""

import asyncio
import contextlib
import itertools
import logging
import os
import pickle
import socket
import sys
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from antiphon.engines.worker.messages import HEADER, Cancel, Forget, Job, Result, Urgency, pack
from antiphon.errors import EngineError, ModelError

log = logging.getLogger(__name__)

MAX_THREADS = 8  # models this small gain nothing from more
RESTART_DELAY_S = 1.0
_STOPPED = "the engine worker stopped"

# Told of each job of the current task: its model, how long it waited and ran, and whether anyone was waiting for it.
observer: ContextVar[Callable[[str, float, float, bool], None] | None] = ContextVar("observer", default=None)


@dataclass(frozen=True)
class Loader:
    factory: str  # "module:class", named and not imported, so that the server never loads its libraries
    arguments: tuple[Any, ...]


class Worker:
    def __init__(self, models: Mapping[str, Loader], threads: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._models, self._threads = models, threads or min(cores, MAX_THREADS)
        self._waiting: dict[int, asyncio.Future[Result]] = {}
        self._line: asyncio.StreamWriter | None = None
        self._loaded = asyncio.Event()
        self._numbers = itertools.count(1)

    async def __aenter__(self) -> "Worker":
        await self._start()
        self._keeping = asyncio.create_task(self._keep_alive())
        return self

    async def __aexit__(self, *_: object) -> None:
        await _stop(self._keeping, self._reading)

    def remote(self, model: str) -> "Remote":
        return Remote(self, model, None)

    def number(self) -> int:
        return next(self._numbers)

    def send(self, message: Job | Cancel | Forget) -> None:
        if self._line:
            self._line.write(pack(message))

    async def run(self, job: Job) -> Any:
        await self._loaded.wait()
        return await self._run(job)

    async def _run(self, job: Job) -> Any:
        if self._line is None:
            raise EngineError(_STOPPED)
        answer = self._waiting[job.id] = asyncio.get_running_loop().create_future()
        sent = time.monotonic()
        self.send(job)
        try:
            result = await answer
        except asyncio.CancelledError:
            self.send(Cancel(job.id))
            raise
        finally:
            del self._waiting[job.id]
        if result.error is not None:
            raise EngineError(result.error)
        if tell := observer.get():
            waited_s = max(0.0, time.monotonic() - sent - result.ran_s)
            tell(job.model, waited_s, result.ran_s, job.urgency is not Urgency.SPARE)
        return result.value

    async def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = await asyncio.create_subprocess_exec(
                *(
                    sys.executable,
                    "-P",
                    "-m",
                    "antiphon.engines.worker.process",
                    str(theirs.fileno()),
                    str(self._threads),
                ),
                pass_fds=[theirs.fileno()],
                stdin=asyncio.subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the server; the worker leaves when the line closes
            )
        reader, self._line = await asyncio.open_unix_connection(sock=ours)
        self._reading = asyncio.create_task(self._read(reader, self._line))
        try:
            for name, loader in self._models.items():
                arguments = (name, loader.factory, loader.arguments)
                await self._run(Job(self.number(), Urgency.NOW, "", None, "load", arguments))
        except BaseException as error:
            await _stop(self._reading)
            if isinstance(error, EngineError):
                raise ModelError(f"cannot load the {name} model from {loader.arguments[0]}: {error}") from error
            raise
        self._loaded.set()

    async def _read(self, reader: asyncio.StreamReader, line: asyncio.StreamWriter) -> None:
        try:
            with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    (size,) = HEADER.unpack(await reader.readexactly(HEADER.size))
                    self._answer(pickle.loads(await reader.readexactly(size)))
        finally:
            self._loaded.clear()
            self._line = None
            for job_id in self._waiting:
                self._answer(Result(job_id, error=_STOPPED))
            line.close()
            await self.process.wait()

    def _answer(self, result: Result) -> None:
        if (answer := self._waiting.get(result.id)) and not answer.done():
            answer.set_result(result)

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.wait([self._reading])
            log.error("The engine worker is gone (status %s); starting another", self.process.returncode)
            await asyncio.sleep(RESTART_DELAY_S)
            try:
                await self._start()
            except ModelError as error:
                log.error("%s", error)


async def _stop(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


@dataclass(frozen=True)
class Remote:
    """A model in the worker, or one call's state in that model."""

    worker: Worker
    model: str
    state: int | None

    async def call(self, urgency: Urgency, method: str, *arguments: Any) -> Any:
        return await self.worker.run(Job(self.worker.number(), urgency, self.model, self.state, method, arguments))

    def open(self) -> "Remote":
        return Remote(self.worker, self.model, self.worker.number())

    def close(self) -> None:
        if self.state is not None:
            self.worker.send(Forget(self.state))
