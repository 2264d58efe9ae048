"""A call whose worker process is killed, on a real server."""

import asyncio
import dataclasses
import json

import pytest

from antiphon.engines.kind import Kind, Machine, Spec
from antiphon.engines.llm.stepwise import Stepwise
from antiphon.engines.pool import Pool
from antiphon.engines.worker import client
from tests.scenes import message, update


@pytest.mark.usefixtures("toys")
@pytest.mark.parametrize(
    ("words", "status"), [("Wait.", "failed"), ("Hello.", "completed")], ids=["in a reply", "idle"]
)
async def test_the_call_goes_on_with_its_history(start, tmp_path, monkeypatch, caplog, words, status):
    async def parrot(site):
        return Stepwise(await site.host("toys:Parrot", tmp_path))

    async def ask(text):
        await call.send(json.dumps({"type": "conversation.item.create", "item": message(text)}))
        await call.send(json.dumps({"type": "response.create"}))

    async def until(kind):
        while (event := json.loads(await call.recv()))["type"] != kind:
            pass
        return event

    monkeypatch.setattr(client, "RESTART_DELAY_S", 0)
    server = await start()
    model = Spec("llm", Kind("toy", parrot, embedded=True), "parrot")
    menu = dataclasses.replace(server.gateway.admission.pool.menu, models=[model])
    async with Pool(menu, Machine(tmp_path), "en") as server.gateway.admission.pool, server.dial() as call:
        await call.send(json.dumps(update(output_modalities=["text"])))
        await ask(words)
        await until("response.output_text.delta" if status == "failed" else "response.output_text.done")
        (tmp_path / "hold").touch()
        server.gateway.admission.pool._shared.process.kill()
        assert (await until("response.done"))["response"]["status"] == status
        while await server.readiness() != 503:
            await asyncio.sleep(0.01)
        await ask("Again.")  # it waits for the new worker
        (tmp_path / "hold").unlink()
        assert (await until("response.output_text.done"))["text"].strip() == f"{words} Again."
        assert await server.readiness() == 200
    assert "status -9" in caplog.text
    caplog.clear()
