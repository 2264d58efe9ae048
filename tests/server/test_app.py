"""The server on a real loopback socket, with scripted engines."""

import asyncio
import contextlib
import json

import openai
import pytest
from websockets.exceptions import ConnectionClosed

from antiphon.server import websocket
from tests.servers import eventually


async def send(call, kind, **fields):
    await call.send(json.dumps({"type": kind, **fields}))


async def read_until(call, kind):
    events = []
    while not events or events[-1]["type"] != kind:
        events.append(json.loads(await call.recv()))
    return events


async def test_the_openai_sdk_holds_a_call_with_only_its_url_changed(start):
    server = await start(api_key="secret")
    client = openai.AsyncOpenAI(api_key="secret", base_url=f"http://127.0.0.1:{server.port}/v1")
    async with client, client.realtime.connect(model="gpt-realtime") as call:
        await call.session.update(session={"type": "realtime", "instructions": "Be brief."})
        await call.input_audio_buffer.append(audio=server.speech("Hello."))
        events = {}
        while "response.done" not in events:
            event = await call.recv()
            events[event.type] = event
    assert events["session.updated"].session.model == "gpt-realtime"
    assert events["response.output_audio.delta"].delta
    assert events["response.done"].response.output[0].content[0].transcript == "You said Hello."
    assert server.engines.llm.prompts[-1] == [("system", "Be brief."), ("user", "Hello.")]


ADMITTED, BAD_KEY = "session.created", (401, "invalid_api_key")
BAD_ORIGIN, BAD_HOST = (403, "origin_not_allowed"), (403, "host_not_allowed")


def bearer(key):
    return {"additional_headers": {"Authorization": f"Bearer {key}"}}


@pytest.mark.parametrize(
    ("key", "how", "outcome"),
    [
        (None, {}, ADMITTED),
        (None, bearer("anything"), ADMITTED),
        (None, {"name": "localhost"}, ADMITTED),
        (None, {"origin": "http://other.example"}, BAD_ORIGIN),
        (None, {"origin": "http://127.0.0.1:1"}, BAD_ORIGIN),
        (None, {"origin": "null"}, BAD_ORIGIN),
        (None, {"name": "127.0.0.1.other.example"}, BAD_HOST),
        ("secret", {}, BAD_KEY),
        ("secret", bearer("secre"), BAD_KEY),
        ("secret", {"subprotocols": ["realtime", "openai-insecure-api-key.wrong"]}, BAD_KEY),
        ("secret", bearer("secret") | {"name": "voice.example"}, ADMITTED),
        ("secret", bearer("secret") | {"origin": "http://other.example"}, BAD_ORIGIN),
    ],
)
async def test_who_may_call(start, key, how, outcome):
    assert await (await start(api_key=key)).admission(**how) == outcome


@pytest.mark.parametrize(("name", "outcome"), [("localhost", ADMITTED), ("rebound.example", BAD_HOST)])
async def test_a_page_of_the_same_origin_may_call_unless_its_name_was_rebound(start, name, outcome):
    server = await start()
    assert await server.admission(name=name, origin=f"http://{name}:{server.port}") == outcome


async def test_a_browser_offers_its_key_as_a_subprotocol_which_is_not_echoed(start):
    server = await start(api_key="secret")
    async with server.dial(subprotocols=["openai-insecure-api-key.secret", "realtime"]) as call:
        assert call.subprotocol == "realtime"


async def test_nothing_is_served_until_the_engines_are_warm(start):
    server = await start()
    pool, server.gateway.admission.pool = server.gateway.admission.pool, None
    assert (await server.readiness(), await server.admission()) == (503, (503, "not_ready"))
    server.gateway.admission.pool = pool
    assert (await server.readiness(), await server.admission()) == (200, ADMITTED)


async def test_a_call_past_the_limit_is_refused_until_another_ends(start):
    server = await start(max_calls=1)
    async with server.dial() as call:
        assert await server.admission() == (503, "server_full")
        await send(call, "input_audio_buffer.clear")
        await read_until(call, "input_audio_buffer.cleared")
    await eventually(lambda: server.gateway.admission.calls == 0)
    assert await server.admission() == ADMITTED


async def test_four_callers_code_words_stay_apart(start):
    server, words = await start(), ["Apple.", "Birch.", "Cedar.", "Daisy."]

    async def converse(word):
        async with server.dial() as call:
            await send(call, "input_audio_buffer.append", audio=server.speech(word))
            return json.dumps(await read_until(call, "response.done"))

    for own, seen in zip(words, await asyncio.gather(*map(converse, words)), strict=True):
        assert [word for word in words if word in seen] == [own]
    assert {tuple(prompt[1:]) for prompt in server.engines.llm.prompts} == {(("user", word),) for word in words}


async def test_dropped_calls_leave_no_task_and_no_engine_state(start):
    server = await start(max_calls=20)
    server.engines.llm.answer = lambda _: "word " * 200
    assert await server.readiness() == 200
    before = asyncio.all_tasks()

    async def drop_at(kind):
        async with server.dial() as call:
            await send(call, "input_audio_buffer.append", audio=server.speech("Go."))
            await read_until(call, kind)
            call.transport.abort()

    moments = [ADMITTED, "input_audio_buffer.speech_started", "response.created", "response.output_audio.delta"]
    await asyncio.gather(*map(drop_at, moments * 5))
    await eventually(lambda: asyncio.all_tasks() <= before)
    assert (server.gateway.admission.calls, server.engines.llm.open_chats, server.engines.tts.open_speakers) == (
        0,
        0,
        0,
    )


async def test_a_client_that_never_reads_is_cut_off(start, monkeypatch):
    monkeypatch.setattr(websocket, "MAX_UNSENT_BYTES", 1 << 20)
    server = await start()
    async with server.dial() as call:
        call.transport.pause_reading()
        await send(call, "session.update", session={"instructions": "x" * 100_000})
        with contextlib.suppress(ConnectionClosed):
            for _ in range(400):  # each is answered with the whole session
                await send(call, "session.update", session={})
        await eventually(lambda: server.gateway.admission.calls == 0)
        assert server.engines.llm.open_chats == 0
        call.transport.abort()
    assert await server.admission() == ADMITTED


async def test_an_oversized_message_ends_only_its_own_call(start):
    server = await start()
    async with server.dial() as other, server.dial() as call:
        with pytest.raises(ConnectionClosed):
            await call.send("x" * (websocket.MAX_MESSAGE_BYTES + 1))
            await read_until(call, "error")
        await other.send("x" * websocket.MAX_MESSAGE_BYTES)
        assert (await read_until(other, "error"))[-1]["error"]["code"] == "invalid_json"
        await eventually(lambda: server.gateway.admission.calls == 1)
