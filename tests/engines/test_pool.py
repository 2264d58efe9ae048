"""Engines that are loaded on demand, each in a real worker process."""

import asyncio
import contextlib
from pathlib import Path

import pytest

from antiphon.engines.kind import Kind, Machine, Spec
from antiphon.engines.menu import Menu, Wishes
from antiphon.engines.pool import Pool
from antiphon.engines.worker import Urgency, Worker
from antiphon.errors import ModelError
from tests.scripted import spec

pytestmark = pytest.mark.usefixtures("toys")


@contextlib.asynccontextmanager
async def pool_for(models, monkeypatch):
    """With room for this many of its models, of which "a" is the default."""
    monkeypatch.setattr(Worker, "megabytes", property(lambda worker: 100.0 if worker.process else 0.0))
    started = []

    async def start(site):
        started.append(site.spec.name)
        return await site.host("toys:Model", site.spec.name)

    toys = [Spec("llm", Kind("toy", start), name) for name in "abc"]
    menu = Menu(
        spec("vad", "v", None), spec("turn", "t", None), [spec("asr", "r", None)], toys, [spec("tts", "s", None)]
    )
    async with Pool(menu, Machine(Path("unused")), "en", 100 * models) as pool:
        yield lambda name: pool.lease(menu.order(Wishes(model=name))), started


async def test_calls_share_one_load_which_outlasts_one_that_hangs_up(monkeypatch):
    async with pool_for(2, monkeypatch) as (lease, started):
        impatient, *patient = (asyncio.create_task(lease("b")) for _ in range(3))
        await asyncio.sleep(0)
        impatient.cancel()
        one, other = await asyncio.gather(*patient)
        assert one.engines.llm is other.engines.llm and started == ["a", "b"]


async def test_only_an_idle_engine_is_unloaded_to_make_room(monkeypatch):
    async with pool_for(2, monkeypatch) as (lease, started):
        held = await lease("b")
        for _ in range(2):
            with pytest.raises(ModelError, match="c does not fit in 200 MB"):
                await lease("c")
        assert await held.engines.llm.call(Urgency.NOW, "note", "alive") == ["alive"]
        held.release()
        await lease("c")
        await lease("a")
        assert held.engines.llm.worker.process.returncode == 0
        assert started == ["a", "b", "c", "c"]  # once its size was known, it was not loaded in vain


async def test_nothing_is_unloaded_for_an_engine_that_would_not_fit_anyway(monkeypatch):
    async with pool_for(2, monkeypatch) as (lease, started):
        (await lease("b")).release()
        huge = property(lambda worker: {"c": 500.0}.get(worker._models[0][2][0], 100.0) if worker._models else 0.0)
        monkeypatch.setattr(Worker, "megabytes", huge)
        with pytest.raises(ModelError, match="c does not fit"):
            await lease("c")
        await lease("b")
        assert started == ["a", "b", "c"]
