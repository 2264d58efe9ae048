"""What the protocol has beside the spoken conversation: out-of-band responses, audio items, transcription alone."""

import base64

import numpy as np
import pytest

from antiphon.audio import Audio
from antiphon.dialogue.history import MAX_AUDIO_S
from antiphon.dialogue.out_of_band import MAX_AT_ONCE
from tests.phone import calling
from tests.scenes import COUNT, ask, counting, errors, message
from tests.scripted import RATE

pytestmark = pytest.mark.looptime

ASIDE = {"conversation": "none", "output_modalities": ["text"]}


def recording(phone, text, pause_s=0.3):
    data = phone.codec.encode(Audio(np.pad(phone.engines.asr.speech(text), round(pause_s * RATE)), RATE))
    return {
        "type": "message",
        "role": "user",
        "content": [{"type": "input_audio", "audio": base64.b64encode(data).decode()}],
    }


async def test_an_out_of_band_response_runs_beside_the_reply_and_leaves_no_history():
    async with calling() as phone:
        await counting(phone)
        await phone.send("response.create", response=ASIDE | {"instructions": "Classify.", "metadata": {"k": "v"}})
        aside = (await phone.until("response.done"))["response"]
        assert (aside["conversation_id"], aside["metadata"], aside["status"]) == (None, {"k": "v"}, "completed")
        assert phone.engines.llm.prompts[-1][:2] == [("system", "Classify."), ("user", "Count.")]
        await phone.until("response.done", 2)
        await ask(phone, "And?")
        assert phone.engines.llm.prompts[-1][1:] == [("user", "Count."), ("assistant", COUNT), ("user", "And?")]
        assert phone.engines.llm.open_chats == 1


async def test_out_of_band_responses_are_limited_and_end_only_by_their_own_ids():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: [5, "Late."]
        for _ in range(MAX_AT_ONCE + 1):
            await phone.send("response.create", response=ASIDE)
        await phone.send("response.cancel")
        await phone.send("response.cancel", response_id=phone.of("response.created")[1]["response"]["id"])
        await phone.until("response.done", MAX_AT_ONCE)
        assert errors(phone) == ["too_many_responses", "response_cancel_not_active"]
        assert phone.outcomes == ["cancelled"] + ["completed"] * (MAX_AT_ONCE - 1)


async def test_input_takes_the_place_of_the_history():
    async with calling() as phone:
        for text in "AB":
            await phone.send("conversation.item.create", item=message(text, id=text))
        given = [{"type": "item_reference", "id": "B"}, message("C"), recording(phone, "Spoken.")]
        await ask(phone, "D", input=given)
        await ask(phone, "E", input=[])
        assert [prompt[1:] for prompt in phone.engines.llm.prompts] == [
            [("user", t) for t in ("B", "C", "Spoken.")],
            [],
        ]


async def test_an_audio_item_is_transcribed_before_the_response_and_can_be_retrieved():
    async with calling() as phone:
        await phone.send("conversation.item.create", item=recording(phone, "Hello there.") | {"id": "a"})
        await phone.send("response.create")
        await phone.until("response.done")
        assert phone.conversation == [("user", "Hello there."), ("assistant", "You said Hello there.")]
        await phone.send("conversation.item.retrieve", item_id="a")
        audio = phone.codec.decode(base64.b64decode(phone.of("retrieved")[0]["item"]["content"][0]["audio"]))
        assert (await phone.engines.asr.transcribe(audio.resampled(16000), "", None, "en")).text == "Hello there."


async def test_a_transcription_session_never_speaks():
    async with calling(greeting="Hello.") as phone:
        await phone.send("session.update", session={"type": "transcription"})
        await phone.wait(1)
        await phone.say("Take this down.")
        await phone.wait(2)
        await phone.send("response.create")
        assert phone.conversation == [("user", "Take this down.")] and errors(phone) == ["invalid_event"]
        assert not phone.engines.llm.prompts and not phone.of("response.created")
        assert "instructions" not in phone.of("session.updated")[0]["session"]


@pytest.mark.parametrize("hears", [True, False])
async def test_only_a_model_that_hears_gets_audio_and_its_prepared_reply_is_kept(hears):
    async with calling() as phone:
        phone.engines.llm.hears = hears
        for count, text in enumerate(["Hello there.", "Again."], 1):
            await phone.say(text)
            await phone.until("response.done", count)
        first, second = (prompt.messages[1].audio for prompt in phone.engines.llm.asked)
        assert (first is not None) == hears
        assert not hears or (first.seconds > 0.4 and np.array_equal(first.samples, second.samples))


async def test_only_recent_turns_keep_their_audio():
    async with calling() as phone:
        for _ in range(6):
            await phone.send("conversation.item.create", item=recording(phone, "Hello.", pause_s=25))
        kept = [item.audio.seconds if item.audio else 0 for item in phone.connection.call.history.items]
        assert kept[-1] and not kept[0] and sum(kept) <= MAX_AUDIO_S
