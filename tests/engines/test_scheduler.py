from types import SimpleNamespace

import pytest

from antiphon.engines.worker.messages import Job, Urgency
from antiphon.engines.worker.scheduler import Scheduler

NOW, SOON, SPARE = Urgency


def job(number, urgency, state=None):
    return Job(number, urgency, "toy", state, "run", ())


def scheduling(*jobs):
    scheduler = Scheduler(brake := SimpleNamespace(terminate=False))
    for each in jobs:
        scheduler.submit(each)
    return scheduler, brake


def test_the_most_urgent_goes_first_and_then_the_oldest():
    scheduler, _ = scheduling(job(1, SPARE), job(2, SOON), job(3, NOW), job(4, SOON), job(5, NOW))
    for expected in (3, 5, 2, 4, 1):
        taken = scheduler.take()
        assert taken.id == expected and scheduler.finish(taken, failed=False)


@pytest.mark.parametrize(
    ("running", "coming", "stopped"),
    [(SPARE, NOW, True), (SPARE, SOON, True), (SPARE, SPARE, False), (SOON, NOW, False)],
)
def test_only_spare_work_is_stopped_for_other_work(running, coming, stopped):
    scheduler, brake = scheduling(job(1, running))
    scheduler.take()
    scheduler.submit(job(2, coming))
    assert brake.terminate == stopped


@pytest.mark.parametrize("too_late", [False, True])
def test_stopped_work_runs_again_unless_it_had_finished(too_late):
    scheduler, brake = scheduling(job(1, SPARE), job(2, SPARE))
    spare = scheduler.take()
    scheduler.submit(job(3, NOW))
    assert scheduler.finish(spare, failed=not too_late) == too_late
    urgent = scheduler.take()
    assert not brake.terminate and scheduler.finish(urgent, failed=True)
    assert scheduler.take().id == (2 if too_late else 1)


def test_cancelling_stops_only_the_jobs_that_it_names():
    scheduler, brake = scheduling(job(1, NOW, state=7), job(2, NOW), job(3, NOW, state=7), job(4, NOW, state=8))
    running = scheduler.take()
    scheduler.cancel(2)
    scheduler.cancel(99)
    assert not brake.terminate
    scheduler.cancel_state(7)
    assert brake.terminate and not scheduler.finish(running, failed=False)
    assert scheduler.take().id == 4
