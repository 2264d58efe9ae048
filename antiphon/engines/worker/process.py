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
import traceback
from typing import Any, BinaryIO

from antiphon.engines.models import runtime
from antiphon.engines.worker.messages import HEADER, Cancel, Forget, Job, Result, pack
from antiphon.engines.worker.scheduler import Lane, Scheduler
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
        if job.model and job.state is not None:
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
                    scheduler.submit(Job(-state, 0, "", state, "forget", (state,)))
    finally:
        os._exit(0)  # the server has gone, and the other thread may be deep in a model


class Crew:
    """The lanes' threads, which run the jobs and send their results."""

    def __init__(self, line: socket.socket, lanes: int, hung_after_s: int) -> None:
        self.lanes = [Lane(runtime.new_brake()) for _ in range(lanes)]
        self.scheduler = Scheduler(self.lanes)
        self._line, self._host, self._hung_after_s = line, Host(), hung_after_s
        self._sending, self._winding = threading.Lock(), threading.Lock()

    def work(self, lane: Lane) -> None:
        runtime.brake.set(lane.brake)
        try:
            while True:
                job = self.scheduler.take(lane)
                self._set_alarm()
                result = self._run(job)
                wanted = self.scheduler.finish(lane, failed=result.error is not None)
                self._set_alarm()
                if wanted:
                    message = pack(result)
                    with self._sending, contextlib.suppress(ConnectionError):
                        self._line.sendall(message)
        except BaseException:  # a worker that has lost a lane would never answer that lane's job
            traceback.print_exc()
            os._exit(1)

    def _run(self, job: Job) -> Result:
        try:
            began = time.monotonic()
            return Result(job.id, self._host.run(job), ran_s=time.monotonic() - began)
        except AntiphonError as error:
            return Result(job.id, error=str(error))
        except Exception as error:
            return Result(job.id, error=f"{type(error).__name__}: {error}".splitlines()[0], unforeseen=True)

    def _set_alarm(self) -> None:
        """With no handler, it ends the process even inside native code. A load may take as long as it needs."""
        with self._winding:
            starts = [lane.began for lane in self.lanes if (job := lane.running) and job.model]
            left_s = max(0.001, min(starts) + self._hung_after_s - time.monotonic()) if starts else 0
            signal.setitimer(signal.ITIMER_REAL, left_s)


def main(descriptor: int, threads: int, lanes: int, hung_after_s: int) -> None:
    runtime.use_threads(threads)
    line = socket.socket(fileno=descriptor)
    crew = Crew(line, lanes, hung_after_s)
    threading.Thread(target=receive, args=(line.makefile("rb"), crew.scheduler), daemon=True).start()
    for lane in crew.lanes[1:]:
        threading.Thread(target=crew.work, args=(lane,), daemon=True).start()
    crew.work(crew.lanes[0])  # some libraries load only in the main thread


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
