"""The worker process, with a toy model in it."""

import asyncio
import contextlib
import signal

import pytest

from antiphon.engines.worker import Urgency, Worker, client
from antiphon.errors import EngineError

pytestmark = pytest.mark.usefixtures("toys")

NOW, SOON, SPARE = Urgency.NOW, Urgency.SOON, Urgency.SPARE


@pytest.fixture
async def toy():
    async with contextlib.aclosing(Worker(1)) as worker:
        yield await worker.load("toy", "toys:Model", "sound")


async def begin_work(toy, urgency, folder):
    task = asyncio.create_task(toy.call(urgency, "work_until", folder))
    while not (folder / "started").exists():
        await asyncio.sleep(0.005)
    return task


async def test_spare_work_gives_way_and_is_done_again(toy, tmp_path):
    spare = await begin_work(toy, SPARE, tmp_path)
    assert await toy.call(NOW, "note", "urgent") == ["work", "urgent"]
    (tmp_path / "go").touch()
    assert await spare == ["work", "urgent", "work"]


async def test_a_cancel_stops_a_running_job_and_drops_a_waiting_one(toy, tmp_path):
    running = await begin_work(toy, NOW, tmp_path)
    jobs = [(SPARE, "spare"), (SOON, "soon"), (NOW, "now"), (NOW, "unwanted")]
    last, *others, unwanted = [asyncio.create_task(toy.call(urgency, "note", text)) for urgency, text in jobs]
    await asyncio.sleep(0)
    unwanted.cancel()
    running.cancel()
    await asyncio.gather(*others)
    assert await last == ["work", "now", "soon", "spare"]


async def test_lanes_run_at_once_and_each_has_its_own_brake(tmp_path):
    async with contextlib.aclosing(Worker(1, lanes=2)) as worker:
        toy = await worker.load("toy", "toys:Model", "sound")
        folders = [tmp_path / name for name in "ab"]
        for folder in folders:
            folder.mkdir()
        stopped, kept = [await begin_work(toy, NOW, folder) for folder in folders]
        stopped.cancel()
        assert await toy.call(NOW, "note", "freed") == ["work", "work", "freed"]
        (folders[1] / "go").touch()
        assert await kept == ["work", "work", "freed"]


async def test_each_call_has_its_own_state_until_it_closes(toy):
    first, second = toy.open(), toy.open()
    assert [await state.call(NOW, "count") for state in (first, first, second)] == [1, 2, 1]
    first.close()
    assert await toy.call(SPARE, "states") == 1


async def test_a_job_that_starts_just_after_its_call_has_closed_leaves_no_state(toy):
    state = toy.open()
    late = asyncio.create_task(state.call(NOW, "count"))
    state.close()
    with pytest.raises(EngineError, match="closed"):
        await late
    assert await toy.call(SPARE, "states") == 0


async def test_an_error_is_one_line_for_the_log_alone_and_the_worker_goes_on(toy, caplog):
    with pytest.raises(EngineError, match=r"^the toy engine failed; the server's log says why\Z"):
        await toy.call(NOW, "fail")
    assert caplog.messages == ["The toy engine failed: ValueError: first line"]
    assert await toy.call(NOW, "note", "alive") == ["alive"]


async def test_a_worker_that_dies_fails_its_jobs_and_is_replaced(toy, monkeypatch, caplog):
    monkeypatch.setattr(client, "RESTART_DELAY_S", 0)
    state = toy.open()
    await state.call(NOW, "count")
    outcomes = await asyncio.gather(toy.call(NOW, "die"), toy.call(SOON, "states"), return_exceptions=True)
    assert [str(outcome) for outcome in outcomes] == ["the engine worker stopped"] * 2
    assert toy.worker.restarting
    assert await state.call(NOW, "count") == 1
    assert "status 3" in caplog.text and not toy.worker.restarting


async def test_a_worker_that_hangs_is_replaced(monkeypatch):
    monkeypatch.setattr(client, "RESTART_DELAY_S", 0)
    monkeypatch.setattr(client, "HUNG_AFTER_S", 1)
    async with contextlib.aclosing(Worker(1, lanes=2)) as worker:
        toy = await worker.load("toy", "toys:Model", "sound")
        hanging = asyncio.create_task(toy.call(NOW, "hang"))
        with pytest.raises(EngineError, match="stopped"):
            while True:  # the other lane's jobs must not put the alarm off
                await toy.call(NOW, "states")
        with pytest.raises(EngineError, match="stopped"):
            await hanging
        assert await toy.call(NOW, "note", "alive") == ["alive"]


async def test_a_model_that_cannot_load_harms_no_other(toy):
    with pytest.raises(EngineError, match="its weights are missing"):
        await toy.worker.load("other", "toys:Model", "broken")
    assert await toy.call(NOW, "note", "alive") == ["alive"]


async def test_a_worker_ends_when_it_is_closed(toy):
    assert toy.worker.megabytes > 0
    await toy.worker.aclose()
    assert toy.worker.process.returncode == 0 and toy.worker.megabytes == 0
    with pytest.raises(EngineError, match="stopped"):
        await toy.call(NOW, "states")


async def test_a_worker_that_is_stuck_in_native_code_ends_too(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "EXIT_WITHIN_S", 0.1)
    stuck = asyncio.create_task(toy.call(NOW, "hold_the_interpreter", tmp_path))
    while not (tmp_path / "started").exists():
        await asyncio.sleep(0.005)
    await toy.worker.aclose()
    assert toy.worker.process.returncode in (0, -signal.SIGKILL)
    with pytest.raises(EngineError, match="stopped"):
        await stuck
