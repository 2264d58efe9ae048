"""The server's end of the line to the worker process."""

import asyncio
import contextlib
import itertools
import logging
import math
import os
import pickle
import socket
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import psutil

from antiphon.engines.worker.messages import HEADER, Cancel, Forget, Job, Result, Urgency, pack
from antiphon.errors import EngineError

log = logging.getLogger(__name__)

RESTART_DELAY_S, EXIT_WITHIN_S = 1.0, 5.0
HUNG_AFTER_S = 25  # a worker whose job takes this long ends itself, and is replaced
# glibc 2.35 and later then ask for huge pages, which take a tenth off a step of the default models.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
_STOPPED = "the engine worker stopped"

# Told of each job of the current task: its model, how long it waited and ran, and whether anyone was waiting for it.
observer: ContextVar[Callable[[str, float, float, bool], None] | None] = ContextVar("observer", default=None)


class Worker:
    """Its process starts with the first model. It runs `lanes` jobs at once, each on up to `threads` threads."""

    def __init__(self, threads: int, lanes: int = 1) -> None:
        self.process: asyncio.subprocess.Process | None = None
        self._threads, self._lanes = threads, lanes
        self._models: list[tuple[str, str, tuple[Any, ...]]] = []
        self._waiting: dict[int, asyncio.Future[Result]] = {}
        self._line: asyncio.StreamWriter | None = None
        self._loaded = asyncio.Event()
        self._numbers = itertools.count(1)
        self._open_states: set[int] = set()
        self._keeping: asyncio.Task[None] | None = None

    async def load(self, name: str, factory: str, *arguments: Any) -> "Remote":
        """`factory` is "module:class", named and not imported, so that the server never loads its libraries."""
        if self._keeping is None:
            await self._start()
            self._keeping = asyncio.create_task(self._keep_alive())
        await self.run(self._loading(name, factory, arguments))
        self._models.append((name, factory, arguments))
        return Remote(self, name, None)

    async def aclose(self) -> None:
        if self._keeping:
            await _stop(self._keeping, self._reading)
        self._loaded.set()  # so that a late job fails, and does not wait for another process

    @property
    def restarting(self) -> bool:
        return self._keeping is not None and not self._loaded.is_set()

    @property
    def megabytes(self) -> float:
        with contextlib.suppress(psutil.NoSuchProcess):
            if self.process:
                return float(psutil.Process(self.process.pid).memory_info().rss / 1e6)
        return 0.0

    def number(self) -> int:
        return next(self._numbers)

    def open_state(self) -> int:
        self._open_states.add(state := self.number())
        return state

    def close_state(self, state: int) -> None:
        self._open_states.discard(state)
        self.send(Forget(state))

    def send(self, message: Job | Cancel | Forget) -> None:
        if self._line and not self._line.is_closing():  # uvloop raises on a closed one
            self._line.write(pack(message))

    async def run(self, job: Job) -> Any:
        await self._loaded.wait()
        if job.state is not None and job.state not in self._open_states:  # the worker would make it again, for good
            raise EngineError(f"the {job.model} engine was used after it was closed")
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
        if result.unforeseen and job.model:  # a call's job, whose client will be told
            log.error("The %s engine failed: %s", job.model, result.error)
            raise EngineError(f"the {job.model} engine failed; the server's log says why")
        if result.error is not None:
            raise EngineError(result.error)
        if job.model and (tell := observer.get()):
            waited_s = max(0.0, time.monotonic() - sent - result.ran_s)
            tell(job.model, waited_s, result.ran_s, job.due < math.inf)
        return result.value

    async def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            arguments = map(str, (theirs.fileno(), self._threads, self._lanes, HUNG_AFTER_S))
            self.process = process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "antiphon.engines.worker.process", *arguments),
                pass_fds=[theirs.fileno()],
                env={**_HUGE_PAGES, **os.environ},
                stdin=asyncio.subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the server; the worker leaves when the line closes
            )
        reader, self._line = await asyncio.open_unix_connection(sock=ours)
        self._reading = asyncio.create_task(self._read(reader, self._line, process))
        try:
            for model in self._models:
                await self._run(self._loading(*model))
        except BaseException:
            await _stop(self._reading)
            raise
        self._loaded.set()

    def _loading(self, name: str, factory: str, arguments: tuple[Any, ...]) -> Job:
        return Job(self.number(), 0, "", None, "load", (name, factory, arguments))

    async def _read(
        self, reader: asyncio.StreamReader, line: asyncio.StreamWriter, process: asyncio.subprocess.Process
    ) -> None:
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
            try:
                await asyncio.wait_for(process.wait(), EXIT_WITHIN_S)
            except TimeoutError:  # native code that holds the interpreter keeps it from seeing the line close
                process.kill()
                await process.wait()

    def _answer(self, result: Result) -> None:
        if (answer := self._waiting.get(result.id)) and not answer.done():
            answer.set_result(result)

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.wait([self._reading])
            log.error(
                "An engine worker is gone (status %s); starting another", self.process and self.process.returncode
            )
            await asyncio.sleep(RESTART_DELAY_S)
            try:
                await self._start()
            except (EngineError, OSError) as error:
                log.error("Its models did not load: %s", error)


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
        due = time.monotonic() + urgency.slack_s
        return await self.worker.run(Job(self.worker.number(), due, self.model, self.state, method, arguments))

    def open(self) -> "Remote":
        return Remote(self.worker, self.model, self.worker.open_state())

    def close(self) -> None:
        if self.state is not None:
            self.worker.close_state(self.state)
