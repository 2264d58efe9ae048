"""Calls that end badly leave nothing behind, in the process or for the next caller."""

import asyncio
import gc
import json
import threading
import weakref
from types import SimpleNamespace

import psutil
import pytest

from antiphon.dialogue.options import Options
from antiphon.dialogue.program import Program, hooks
from antiphon.engines import worker
from antiphon.server import sweeper
from tests import scripted
from tests.phone import Phone, calling
from tests.scenes import counting
from tests.servers import eventually


async def test_tasks_threads_sockets_and_calls_go_though_each_calls_last_hook_hangs(start, monkeypatch):
    # asyncio keeps cancelled timers for a while, and their contexts would lead to the calls.
    monkeypatch.setattr(worker, "observer", SimpleNamespace(set=lambda _: None))
    monkeypatch.setattr(hooks, "HOOK_DEADLINE_S", 0.2)
    monkeypatch.setattr(hooks.log, "disabled", True)
    server, handles, hung = await start(max_calls=40), weakref.WeakSet(), []

    async def hang(call):
        handles.add(call)
        hung.append(call.id)
        await asyncio.Future()

    async def converse(drops):
        async with server.dial() as call:
            await call.send(json.dumps({"type": "input_audio_buffer.append", "audio": server.speech("Go.")}))
            while json.loads(await call.recv())["type"] != (
                "response.output_audio.delta" if drops else "response.done"
            ):
                pass
            if drops:
                call.transport.abort()

    server.gateway.admission.program = Program(on_end=[hang])
    server.engines.llm.answer = lambda _: "Fine."
    assert await server.readiness() == 200
    tasks, threads, files = asyncio.all_tasks(), set(threading.enumerate()), psutil.Process().num_fds()
    await asyncio.gather(*map(converse, [True, False] * 20))
    await eventually(lambda: asyncio.all_tasks() <= tasks and psutil.Process().num_fds() <= files)
    gc.collect()
    assert len(hung) == 40 and not handles and set(threading.enumerate()) <= threads


@pytest.mark.looptime
async def test_one_collection_follows_calls_that_end_together(monkeypatch):
    collections = []
    monkeypatch.setattr(sweeper, "gc", SimpleNamespace(freeze=list, collect=lambda: collections.append(1)))
    program = Program(on_end=[sweeper.Sweeper().note])
    for expected in 1, 2:
        async with calling(program=program), calling(program=program):
            pass
        await asyncio.sleep(2 * sweeper.SWEEP_AFTER_S)
        assert len(collections) == expected


@pytest.mark.looptime
async def test_a_caller_who_drops_in_mid_reply_leaves_no_choice_and_no_word_to_the_next():
    engines, other_voice = scripted.engines(), scripted.Hiss()
    async with scripted.pool(engines, [scripted.spec("tts", "other", other_voice)]) as pool:
        first = Phone(engines, Options(), pool, await pool.lease(pool.defaults), False, None)
        audio = {"input": {"transcription": {"language": "fr"}}, "output": {"voice": "other"}}
        await first.update(instructions="Rhyme.", audio=audio)
        await counting(first)
        first.connection.close()
        spoken_by_other = list(other_voice.pieces)

        second = Phone(engines, Options(), pool, await pool.lease(pool.defaults), False, None)
        await second.say("Hello.")
        await second.until("response.done")
        await second.connection.close()
    assert engines.llm.prompts[-1] == [("system", Options().reply.instructions), ("user", "Hello.")]
    assert (engines.asr.languages[0], engines.asr.languages[-1]) == ("fr", "en")
    assert spoken_by_other == other_voice.pieces != [] and engines.tts.pieces
    assert second.conversation == [("user", "Hello."), ("assistant", "Fine.")]
