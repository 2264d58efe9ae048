"""The worker's main program: loads the models, then runs jobs until the server goes."""

import contextlib
import os
import pickle
import pkgutil
import signal
import socket
import sys
import threading
import time
from typing import Any, BinaryIO

from antiphon.engines.models import runtime
from antiphon.engines.worker.messages import HEADER, Cancel, Forget, Job, Result, Urgency, pack
from antiphon.engines.worker.scheduler import Scheduler
from antiphon.errors import AntiphonError


class Host:
    """Holds the models, and each call's state in them. It answers to the model name ""."""

    def __init__(self) -> None:
        self._models: dict[str, Any] = {"": self}
        self._states: dict[int, Any] = {}

    def load(self, name: str, factory: str, arguments: tuple[Any, ...]) -> None:
        self._models[name] = pkgutil.resolve_name(factory)(*arguments)

    def forget(self, state: int) -> None:
        self._states.pop(state, None)

    def run(self, job: Job) -> Any:
        target = self._models[job.model]
        if job.state is not None:
            if job.state not in self._states:
                self._states[job.state] = target.open()
            target = self._states[job.state]
        return getattr(target, job.method)(*job.arguments)


def receive(line: BinaryIO, scheduler: Scheduler) -> None:
    try:
        while header := line.read(HEADER.size):
            match pickle.loads(line.read(*HEADER.unpack(header))):
                case Job() as job:
                    scheduler.submit(job)
                case Cancel(job_id):
                    scheduler.cancel(job_id)
                case Forget(state):
                    scheduler.cancel_state(state)
                    scheduler.submit(Job(-state, Urgency.SPARE, "", None, "forget", (state,)))
    finally:
        os._exit(0)  # the server has gone, and the other thread may be deep in a model


def main(descriptor: int, threads: int, hung_after_s: int) -> None:
    runtime.use_threads(threads)
    line = socket.socket(fileno=descriptor)
    host, scheduler = Host(), Scheduler(runtime.run_options)
    threading.Thread(target=receive, args=(line.makefile("rb"), scheduler), daemon=True).start()
    while True:
        signal.alarm(0)
        job = scheduler.take()
        # With no handler, the alarm ends the process even inside native code. A load may take as long as it needs.
        signal.alarm(hung_after_s if job.model else 0)
        try:
            began = time.monotonic()
            result = Result(job.id, host.run(job), ran_s=time.monotonic() - began)
        except AntiphonError as error:
            result = Result(job.id, error=str(error))
        except Exception as error:
            result = Result(job.id, error=f"{type(error).__name__}: {error}".splitlines()[0], unforeseen=True)
        if scheduler.finish(job, failed=result.error is not None):
            with contextlib.suppress(ConnectionError):
                line.sendall(pack(result))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
