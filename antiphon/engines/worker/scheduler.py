"""The queue of jobs for the cores: one runs at a time, the most urgent first."""

import threading
from typing import Protocol

from antiphon.engines.worker.messages import Job, Urgency


class Brake(Protocol):
    terminate: bool


class Scheduler:
    """`submit` and `cancel` come from one thread, `take` and `finish` from the one that runs the jobs."""

    def __init__(self, brake: Brake) -> None:
        self._brake = brake
        self._jobs: dict[int, Job] = {}  # waiting or running
        self._running: Job | None = None
        self._changed = threading.Condition()

    def submit(self, job: Job) -> None:
        with self._changed:
            self._jobs[job.id] = job
            if self._running and self._running.urgency is Urgency.SPARE and job.urgency is not Urgency.SPARE:
                self._brake.terminate = True
            self._changed.notify()

    def cancel(self, job_id: int) -> None:
        with self._changed:
            if self._jobs.pop(job_id, None) and self._running and self._running.id == job_id:
                self._brake.terminate = True

    def cancel_state(self, state: int) -> None:
        with self._changed:
            for job in [job for job in self._jobs.values() if job.state == state]:
                self.cancel(job.id)

    def take(self) -> Job:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs)
            self._running = min(self._jobs.values(), key=lambda job: (job.urgency, job.id))
            self._brake.terminate = False
            return self._running

    def finish(self, job: Job, *, failed: bool) -> bool:
        """Whether its outcome is wanted. A job that was stopped for a more urgent one stays in the queue."""
        with self._changed:
            self._running = None
            return not (failed and self._brake.terminate) and self._jobs.pop(job.id, None) is not None
