"""A client's choice among the operator's engines."""

import asyncio

import pytest

from antiphon.engines.kind import Kind, Spec
from antiphon.errors import ModelError
from antiphon.timeline import Switch
from tests import scripted
from tests.phone import calling
from tests.scenes import COUNT, ask, counting, errors, session

pytestmark = pytest.mark.looptime


async def test_a_switch_lets_the_reply_finish_and_keeps_the_history():
    other = scripted.engines()
    others = [scripted.spec("llm", "wise", other.llm), scripted.spec("tts", "deep", other.tts)]
    async with calling(others=others, own_events=True) as phone:
        await counting(phone)
        await phone.update(model="wise", audio={"output": {"voice": "deep"}})
        await phone.until("response.done")
        await ask(phone, "And?")
        assert other.llm.prompts == [[*phone.engines.llm.prompts[0], ("assistant", COUNT), ("user", "And?")]]
        assert other.tts.pieces[0][0].startswith("You said") and phone.engines.llm.open_chats == 0
        assert [event["name"] for event in phone.of("engine.loading")] == ["wise", "deep"]
        (switch,) = [entry for entry in phone.timeline if isinstance(entry, Switch)]
        assert switch.engines == phone.of("antiphon.engines")[-1]["engines"] and switch.engines["llm"] == "wise"


async def test_a_switch_in_mid_sentence_loses_no_word():
    engines, ears = scripted.engines(), scripted.Ears()
    ears._words = engines.asr._words
    async with calling(engines, others=[scripted.spec("asr", "sharp", ears)]) as phone:
        await phone.say("The first half")
        await phone.update(audio={"input": {"transcription": {"model": "sharp"}}})
        await phone.say("and the rest.")
        await phone.until("response.done")
        assert phone.conversation[0] == ("user", "The first half and the rest.") and ears.heard


@pytest.mark.parametrize("name", ["gpt-realtime", "http://127.0.0.1:1/v1", "/etc", "someone/model", "llama:."])
async def test_any_other_name_gets_the_defaults(name):
    other = scripted.Mind()
    async with calling(others=[scripted.spec("llm", "wise", other)]) as phone:
        await phone.update(model="wise")
        await phone.update(model=name, audio={"output": {"voice": name}, "input": {"transcription": {"model": name}}})
        await ask(phone, "Hi.")
        assert not errors(phone) and phone.engines.llm.prompts and not other.prompts


async def test_an_engine_that_cannot_start_leaves_the_session_as_it_was():
    async def start(site):
        raise ModelError("/secret/folder has no weights")

    async with calling(others=[Spec("llm", Kind("broken", start), "broken")]) as phone:
        await phone.update(model="broken", instructions="New.")
        await phone.update()
        assert errors(phone) == ["engine_failed"] and "secret" not in str(phone.events)
        assert session(phone) == phone.events[0]["session"]
        assert (await ask(phone, "Hi."))["status"] == "completed"


@pytest.mark.parametrize("mishap", ["a bug", "a hang"])
async def test_an_engine_whose_start_goes_wrong_in_any_way_costs_only_an_error(mishap):
    async def start(site):
        await asyncio.sleep(10_000 * (mishap == "a hang"))
        raise ValueError("/secret/folder")

    others = [Spec("llm", Kind("broken", start), "broken"), scripted.spec("llm", "wise", scripted.Mind())]
    async with calling(others=others) as phone:
        await asyncio.wait_for(phone.update(model="broken"), 1000)
        await phone.update(model="wise")
        assert errors(phone) == ["engine_failed"] and "secret" not in str(phone.events)
        assert session(phone)["model"] == "wise"


async def test_the_engine_of_a_reply_in_progress_counts_as_in_use_until_that_ends():
    wise = scripted.Mind()
    wise.answer = lambda _: COUNT
    async with calling(others=[scripted.spec("llm", "wise", wise)]) as phone:
        users = phone.connection._terms.pool._users
        await phone.update(model="wise")
        await phone.say("Count.")
        await phone.until("output_audio.delta")
        await phone.update(model="llm")
        assert users["llm", "wise"] == 1
        await phone.until("response.done")
        assert users["llm", "wise"] == 0
