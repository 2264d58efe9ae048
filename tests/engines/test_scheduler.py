import math
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.engines.worker import cores
from antiphon.engines.worker.messages import Job
from antiphon.engines.worker.scheduler import FOLLOW_UP_S, PRESSING_S, Lane, Scheduler

START = 100.0
NOW, AHEAD, SPARE = START, START + 2, math.inf


def job(number, due, state=None):
    return Job(number, due, "toy", state, "run", ())


class Bench:
    def __init__(self, lanes, *jobs):
        self.now = START
        self.lanes = [Lane(SimpleNamespace(terminate=False)) for _ in range(lanes)]
        self.scheduler = Scheduler(self.lanes, lambda: self.now)
        for each in jobs:
            self.scheduler.submit(each)

    def take(self, lane=0):
        taken = self.scheduler.try_take(self.lanes[lane])
        return taken and taken.id

    def finish(self, lane=0, *, failed=False, then_s=2 * FOLLOW_UP_S):
        wanted = self.scheduler.finish(self.lanes[lane], failed=failed)
        self.now += then_s
        return wanted

    @property
    def braked(self):
        return [lane.brake.terminate for lane in self.lanes]


def test_the_earliest_deadline_goes_first_and_then_the_oldest():
    bench = Bench(1, job(1, SPARE), job(2, AHEAD), job(3, NOW), job(4, AHEAD - 1), job(5, NOW), job(6, NOW - 0.1))
    for expected in (6, 3, 5, 4, 2, 1):
        assert bench.take() == expected and bench.finish()


@pytest.mark.parametrize(
    ("running", "coming", "stopped"),
    [(SPARE, NOW, True), (SPARE, AHEAD, True), (SPARE, SPARE, False), (AHEAD, NOW, False)],
)
@pytest.mark.parametrize("lanes", [1, 2])
def test_only_spare_work_is_stopped_for_other_work(lanes, running, coming, stopped):
    bench = Bench(lanes, job(1, running))
    bench.take()
    bench.scheduler.submit(job(2, coming))
    assert bench.braked[0] == stopped


@pytest.mark.parametrize("too_late", [False, True])
def test_stopped_work_runs_again_unless_it_had_finished(too_late):
    bench = Bench(1, job(1, SPARE), job(2, SPARE))
    bench.take()
    bench.scheduler.submit(job(3, NOW))
    assert bench.finish(failed=not too_late) == too_late
    assert bench.take() == 3 and bench.braked == [False] and bench.finish(failed=True)
    assert bench.take() == (2 if too_late else 1)


def test_cancelling_stops_only_the_jobs_that_it_names():
    bench = Bench(2, job(1, NOW, state=7), job(2, NOW), job(3, NOW, state=7), job(4, NOW, state=8), job(5, NOW))
    bench.scheduler.cancel(2)
    bench.scheduler.cancel(99)
    assert (bench.take(0), bench.take(1)) == (1, 4) and bench.braked == [False, False]
    bench.scheduler.cancel_state(7)
    assert bench.braked == [True, False] and not bench.finish()
    assert bench.take() == 5


def test_a_waiting_person_keeps_both_cores_between_steps_until_other_work_is_pressing_too():
    bench = Bench(2, job(1, NOW, state=1), job(2, AHEAD, state=2))
    assert bench.take(0) == 1 and bench.take(1) is None
    bench.finish(0, then_s=FOLLOW_UP_S / 2)
    assert bench.take(0) is None
    bench.scheduler.submit(job(3, bench.now, state=1))
    assert bench.take(0) == 3
    bench.now = AHEAD - PRESSING_S / 2
    assert bench.take(1) == 2


def test_a_large_machine_goes_on_with_spare_work_until_half_of_it_is_wanted():
    bench = Bench(8, job(1, SPARE, state=1), job(2, SPARE, state=2))
    bench.take(0), bench.take(1)
    bench.scheduler.submit(job(3, NOW, state=2))  # which cannot start while its state is in use
    bench.scheduler.submit(job(4, NOW))
    bench.scheduler.submit(job(5, NOW))
    assert bench.braked[:2] == [False, True]
    bench.scheduler.submit(job(6, NOW))
    assert bench.braked[0]


@settings(derandomize=True, deadline=None)
@given(
    st.integers(1, 4),
    st.lists(st.tuples(st.sampled_from([NOW, AHEAD, SPARE]), st.sampled_from([None, 1, 2])), max_size=12),
    st.randoms(),
)
def test_every_job_is_answered_once_and_no_state_is_in_two_lanes(lanes, jobs, random):
    bench, answered = Bench(lanes), []
    coming = [job(number, due, state) for number, (due, state) in enumerate(jobs, 1)]
    for turn in range(400):
        if coming and (turn > 50 or random.random() < 0.5):
            bench.scheduler.submit(coming.pop())
        place = random.randrange(lanes) if turn < 50 else turn % lanes
        if not (running := bench.lanes[place].running):
            bench.take(place)
        elif bench.finish(place, failed=bench.braked[place]):
            answered.append(running.id)
        states = [lane.running.state for lane in bench.lanes if lane.running and lane.running.state]
        assert len(states) == len(set(states))
    assert sorted(answered) == list(range(1, len(jobs) + 1))


@pytest.mark.parametrize(("quota", "expected"), [("max 100000", 16), ("250000 100000", 3), ("6400000 100000", 16)])
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, quota, expected):
    (tmp_path / "cpu.max").write_text(f"{quota}\n")
    monkeypatch.setattr(cores, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(16))
    assert cores.usable_cores() == expected
