"""What one call may send and take, on the virtual clock."""

import asyncio
import json
from dataclasses import replace

import numpy as np
import pytest

from antiphon.dialogue.program import Program
from antiphon.errors import ModelError
from antiphon.server.realtime import Terms, lifetime, reading, share
from antiphon.timeline import Work
from tests import scripted
from tests.dialogue.test_relay import Talker, relayed
from tests.phone import calling
from tests.scenes import ask, errors

pytestmark = pytest.mark.looptime


@pytest.fixture
def terms(monkeypatch):
    def change(**fields):
        monkeypatch.setattr("tests.phone.Terms", lambda *given, **named: replace(Terms(*given, **named), **fields))

    return change


async def test_a_call_ends_at_its_length_with_an_error_first(terms):
    terms(longest_s=3, idle_s=1)
    async with calling() as phone:
        await phone.wait(2.9)
        assert not errors(phone)
        await phone.wait(0.6)
        assert errors(phone) == ["session_expired"] and phone.connection.hung_up.is_set()


async def test_a_client_that_sends_nothing_is_hung_up_on(terms):
    terms(idle_s=9)
    async with calling() as phone:
        await asyncio.sleep(8)
        await phone.update()
        await phone.connection.hung_up.wait()
        assert errors(phone) == ["session_expired"] and round(phone.now) == 17


async def test_a_flood_of_events_ends_the_call_and_a_file_in_small_pieces_does_not(monkeypatch):
    monkeypatch.setattr(lifetime, "EVENTS", (50, 5))
    async with calling() as phone:
        for _ in range(100):
            await phone.append(np.zeros(240))
        assert not errors(phone)
        for _ in range(100):
            await phone.send("input_audio_buffer.clear")
        await phone.connection.hung_up.wait()
        assert errors(phone) == ["rate_limit_exceeded"] and len(phone.of("buffer.cleared")) == 51


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (lambda: "[" * 202 + "]" * 202, "recursion"),
        (lambda: "[" + "0," * 1_000_000 + "0]", "commas"),
        (lambda: b"[" + b"{}," * 30_000 + b"0]", "commas"),
        (lambda: '"é' + "x" * reading.MAX_WIDE + '"', "ASCII"),
        (lambda: json.dumps({"type": "x" * reading.MAX_WIDE}), "Only audio"),
    ],
)
async def test_a_message_of_a_costly_shape_is_refused(shape, cause):
    async with calling() as phone:
        await phone.connection.receive(shape())
        assert cause in phone.of("error")[0]["error"]["message"]
        assert (await ask(phone, "Hi."))["status"] == "completed"


async def test_a_long_file_is_heard_whole_at_the_pace_of_its_share(terms, monkeypatch):
    terms(has_company=lambda: True)
    monkeypatch.setattr(share, "AUDIO_S", (10, 5))
    async with calling() as phone:
        await phone.detect_turns(None)
        speech = phone.engines.asr.speech
        await phone.append(np.concatenate([speech("First"), np.zeros(34 * scripted.RATE), speech("last.")]))
        assert phone.now > 4 and phone.connection.call.driver.buffered_s == pytest.approx(34.5, abs=0.05)
        await phone.send("input_audio_buffer.commit")
        assert (await phone.until("transcription.completed"))["transcript"] == "First last."


@pytest.mark.parametrize("company", [False, True])
@pytest.mark.parametrize("loop", ["response", "out of band", "commit"])
async def test_asking_in_a_loop_is_slowed_only_beside_other_calls(terms, loop, company):
    terms(has_company=lambda: company)
    async with calling() as phone:
        await phone.detect_turns(None)
        for _ in range(60):
            if loop == "commit":
                await phone.append(np.zeros(2880))
                await phone.send("input_audio_buffer.commit")
            else:
                await phone.send("response.create", response={"conversation": "auto" if loop == "response" else "none"})
                await phone.send("response.cancel", response_id=phone.of("response.created")[-1]["response"]["id"])
        assert not errors(phone) and (phone.now > 19 if company else phone.now < 2)


async def test_a_commit_every_second_never_waits():
    own, clock = share.Share(lambda: True), asyncio.get_running_loop().time
    began = clock()
    for _ in range(300):
        await own.ask()
        await asyncio.sleep(1)
    assert clock() - began == pytest.approx(300)


async def test_time_in_the_language_model_counts_against_a_share():
    own, clock = share.Share(lambda: True), asyncio.get_running_loop().time
    began = clock()
    own.note(Work("llm", 0, 9.75))
    await own.ask()
    assert clock() - began == pytest.approx(10)


async def test_a_response_that_waits_for_its_transcript_survives_a_switch_either_way():
    async with relayed(switch=False) as (phone, _):
        await phone.detect_turns(None)
        for count, (model, text) in enumerate([("far", "First."), ("llm", "Second.")], 1):
            await phone.append(np.pad(phone.engines.asr.speech(text), 2400))
            await phone.send("input_audio_buffer.commit")
            await phone.send("response.create")
            await phone.update(model=model)
            await phone.until("response.done", count)
            assert phone.conversation[-1] == ("assistant", f"You said {text}")
        assert phone.outcomes == ["completed"] * 2


async def test_a_client_is_told_if_the_new_model_cannot_give_the_response_that_waited():
    model = Talker()
    model.tell = lambda message: None
    async with relayed(model, switch=False) as (phone, _):
        await phone.append(phone.engines.asr.speech("First"))
        await phone.send("input_audio_buffer.commit")
        await phone.send("response.create")
        await phone.update(model="far")
        assert "cannot be asked" in (await phone.until("error"))["error"]["message"]


@pytest.mark.parametrize("kind", [ValueError, ModelError])
async def test_an_error_that_quotes_the_call_is_logged_without_its_words(caplog, kind):
    def answer(text):
        return [kind(f"cannot take {json.dumps(text)} nor {text[-3:]}")]

    async def on_turn(call, turn):
        raise KeyError(turn.text)

    async with calling(program=Program(on_turn=[on_turn])) as phone:
        phone.engines.llm.answer = answer
        await ask(phone, "Hello\nZebediah 4711 我的密码")
        await phone.wait(0.1)
    assert all(part in caplog.text for part in ("cannot take", "KeyError", "in on_turn"))
    assert not any(part in caplog.text for part in ("Zebediah", "4711", "密", "5bc6"))
