"""The end-to-end adapters, on loopback sockets."""

import asyncio
import contextlib
import io
from pathlib import Path

import numpy as np
import pytest
import soundfile

from antiphon.audio import Audio, join
from antiphon.engines import catalogue, e2e, pool
from antiphon.engines.e2e.moshi import ogg_opus
from antiphon.engines.kind import Machine
from antiphon.engines.llm import Message, Prompt
from antiphon.errors import EngineError, ModelError
from tests import scripted
from tests.mocks import beta_realtime, mini_omni, moshi
from tests.phone import calling

TONE = Audio(np.tile(moshi.HUM, 5), moshi.RATE)


@contextlib.asynccontextmanager
async def started(server, options=""):
    async with server as text, pool.alone(catalogue.parse("e2e", text + options), Machine(Path("unused"))) as model:
        yield model


async def next_reply(link):
    seen = []
    async for happening in link.happenings():
        seen.append(happening)
        if isinstance(happening, e2e.ReplyEnded):
            break
    return "".join(part for part in seen if isinstance(part, str))


def test_ogg_opus_holds_nothing_back_and_another_library_reads_it():
    data, reader = ogg_opus.Writer().push(TONE.resampled(24000)), ogg_opus.Reader()
    ours = join(reader.push(data[at : at + 7]).samples for at in range(0, len(data), 7))
    theirs, rate = soundfile.read(io.BytesIO(data))
    assert len(ours) / 48000 == pytest.approx(0.4, abs=0.01) == len(theirs) / rate
    assert ours.std() == pytest.approx(TONE.samples.std(), rel=0.2)


async def test_moshi_finishes_its_reply_when_the_input_stops_and_says_when_it_is_busy(monkeypatch):
    async with started(moshi.serving()) as model, model.connect() as link:
        link.hear(TONE)
        assert await next_reply(link) == "Hello there."
        monkeypatch.setattr("antiphon.engines.e2e.moshi.HANDSHAKE_S", 0.05)
        with pytest.raises(EngineError, match="busy"):
            await model.connect().__aenter__()


async def test_a_beta_server_that_cannot_truncate_goes_on():
    received, prompt = [], Prompt([Message("", "system", "Be brief.")])
    async with started(beta_realtime.serving(received=received), ",voice=ash") as model, model.connect() as link:
        link.configure(prompt, detects_turns=True)
        link.hear(TONE)
        assert await next_reply(link) == "Hello."
        link.cut("r", 0.25)
        link.respond(prompt)
        assert await next_reply(link) == "Hello."
    assert received[0]["session"]["voice"] == "ash" and "type" not in received[0]["session"]
    assert [event["audio_end_ms"] for event in received if "audio_end_ms" in event] == [250]


async def test_mini_omni_takes_our_turns_and_gets_our_transcript():
    async with started(mini_omni.serving()) as model, calling(others=[scripted.spec("e2e", "omni", model)]) as phone:
        await phone.update(model="omni")
        await phone.say("Good morning.")
        await phone.until("response.done")
    assert phone.conversation == [("user", "Good morning."), ("assistant", "Good morning.")]


@pytest.mark.parametrize("mock", [beta_realtime, moshi, mini_omni])
async def test_a_server_that_has_gone_is_named_without_its_address(mock):
    async with mock.serving() as text:
        await asyncio.sleep(0.05)
    with pytest.raises(ModelError, match="cannot be reached") as failure:
        await started(contextlib.nullcontext(text)).__aenter__()
    assert "127.0.0.1" not in str(failure.value)
