"""The queue of jobs for the cores: each lane runs one job at a time, and the earliest deadline goes first."""

import enum
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from antiphon.engines.worker.messages import Job

PRESSING_S = 0.1  # a job that is due within this keeps a person waiting
FOLLOW_UP_S = 0.008  # the next step of the same work comes back from the server within this


class Brake(Protocol):
    terminate: bool


class Rank(enum.IntEnum):
    PRESSING = 0
    AHEAD = 1
    SPARE = 2


@dataclass
class Lane:
    brake: Brake
    job: Job | None = None  # its latest
    began: float = 0.0
    ended: float = 0.0  # infinite while the job runs

    @property
    def running(self) -> Job | None:
        return self.job if self.ended == math.inf else None


class Scheduler:
    """`take` and `finish` come from each lane's own thread.

    A job can use two cores, so work of a lower rank waits while that of a higher one has half the lanes.
    """

    def __init__(self, lanes: list[Lane], clock: Callable[[], float] = time.monotonic) -> None:
        self._lanes, self._clock = lanes, clock
        self._jobs: dict[int, Job] = {}  # waiting or running
        self._changed = threading.Condition()

    def submit(self, job: Job) -> None:
        with self._changed:
            self._jobs[job.id] = job
            wanted = sum(self._rank(other) is not Rank.SPARE for other in self._jobs.values())
            crowded = 2 * wanted >= len(self._lanes) or len(self._jobs) > len(self._lanes)
            for lane in self._lanes if self._rank(job) is not Rank.SPARE else ():
                spare = lane.running
                if spare and self._rank(spare) is Rank.SPARE and (crowded or _share_state(spare, job)):
                    lane.brake.terminate = True
            self._changed.notify()

    def cancel(self, job_id: int) -> None:
        with self._changed:
            job = self._jobs.pop(job_id, None)
            for lane in self._lanes:
                if job and lane.running is job:
                    lane.brake.terminate = True

    def cancel_state(self, state: int) -> None:
        with self._changed:
            for job in [job for job in self._jobs.values() if job.state == state]:
                self.cancel(job.id)

    def take(self, lane: Lane) -> Job:
        with self._changed:
            while not (job := self.try_take(lane)):
                # Time alone frees a job that is held back.
                self._changed.wait(FOLLOW_UP_S if self._waiting() else None)
            if self._waiting():
                self._changed.notify()
            return job

    def try_take(self, lane: Lane) -> Job | None:
        job = min(self._waiting(), key=lambda job: (job.due, job.id), default=None)
        if job is None or self._outranked(job):
            return None
        lane.job, lane.began, lane.ended, lane.brake.terminate = job, self._clock(), math.inf, False
        return job

    def finish(self, lane: Lane, *, failed: bool) -> bool:
        """Whether the outcome is wanted. A job that was stopped for a more urgent one stays in the queue."""
        with self._changed:
            assert lane.job
            lane.ended = self._clock()
            return not (failed and lane.brake.terminate) and self._jobs.pop(lane.job.id, None) is not None

    def _waiting(self) -> list[Job]:
        """Those that could start. A call's state is in one lane at a time."""
        running = [lane.running for lane in self._lanes if lane.running]
        return [job for job in self._jobs.values() if not any(job is it or _share_state(job, it) for it in running)]

    def _outranked(self, job: Job) -> bool:
        recent = [lane.job for lane in self._lanes if lane.job and self._clock() < lane.ended + FOLLOW_UP_S]
        # Steps of one piece of work may have run in several lanes.
        owners = {other.state or -other.id for other in recent if self._rank(other) < self._rank(job)}
        return 2 * len(owners - {job.state}) >= len(self._lanes)

    def _rank(self, job: Job) -> Rank:
        if job.due == math.inf:
            return Rank.SPARE
        return Rank.PRESSING if job.due < self._clock() + PRESSING_S else Rank.AHEAD


def _share_state(job: Job, other: Job) -> bool:
    return job.state is not None and job.state == other.state
