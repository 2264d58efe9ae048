"""The worker process, with a toy model in it."""

import asyncio

import pytest

from antiphon.engines.worker import Loader, Urgency, Worker, client
from antiphon.errors import EngineError, ModelError

pytestmark = pytest.mark.usefixtures("toys")

NOW, SOON, SPARE = Urgency
MODELS = {"toy": Loader("toys:Model", ("sound",))}


@pytest.fixture
async def toy():
    async with Worker(MODELS, 1) as worker:
        yield worker.remote("toy")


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


async def test_each_call_has_its_own_state_until_it_closes(toy):
    first, second = toy.open(), toy.open()
    assert [await state.call(NOW, "count") for state in (first, first, second)] == [1, 2, 1]
    first.close()
    assert await toy.call(SPARE, "states") == 1


async def test_an_error_is_one_line_and_the_worker_goes_on(toy):
    with pytest.raises(EngineError, match=r"^ValueError: first line\Z"):
        await toy.call(NOW, "fail")
    assert await toy.call(NOW, "note", "alive") == ["alive"]


async def test_a_worker_that_dies_fails_its_jobs_and_is_replaced(toy, monkeypatch, caplog):
    monkeypatch.setattr(client, "RESTART_DELAY_S", 0)
    state = toy.open()
    await state.call(NOW, "count")
    outcomes = await asyncio.gather(toy.call(NOW, "die"), toy.call(SOON, "states"), return_exceptions=True)
    assert [str(outcome) for outcome in outcomes] == ["the engine worker stopped"] * 2
    assert await state.call(NOW, "count") == 1
    assert "status 3" in caplog.text


async def test_a_model_that_cannot_load_is_named_and_its_worker_ends():
    worker = Worker(MODELS | {"other": Loader("toys:Model", ("broken",))}, 1)
    with pytest.raises(ModelError, match="cannot load the other model from broken: its weights are missing"):
        await worker.__aenter__()
    assert worker.process.returncode is not None


async def test_a_worker_that_is_never_used_still_ends():
    async with Worker(MODELS, 1) as worker:
        assert worker.process.returncode is None
    assert worker.process.returncode == 0
