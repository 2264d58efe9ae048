"""Turns in the Realtime protocol, on a virtual clock."""

import asyncio
import base64
import itertools
import re

import numpy as np
import pytest

from antiphon.audio import Audio, join
from tests.phone import calling
from tests.scenes import LONG, audio_bytes, errors
from tests.scripted import AGENT_WORD_S, RATE

pytestmark = pytest.mark.looptime


async def wait_after(phone, text):
    await phone.say(text)
    ended = phone.now
    return (await phone.until("committed"))["at"] - ended


async def test_a_spoken_turn_has_the_protocols_order_and_ids():
    async with calling() as phone:
        await phone.wait(1)
        await phone.say("Hello there.")
        response = (await phone.until("response.done"))["response"]
        assert [kind for kind in phone.kinds if "transcription" not in kind and not kind.endswith("delta")] == [
            "session.created",
            *(f"input_audio_buffer.{stage}" for stage in ("speech_started", "speech_stopped", "committed")),
            "conversation.item.added",
            "conversation.item.done",
            "response.created",
            "response.output_item.added",
            "conversation.item.added",
            "response.content_part.added",
            "response.output_audio.done",
            "response.output_audio_transcript.done",
            "response.content_part.done",
            "conversation.item.done",
            "response.output_item.done",
            "response.done",
        ]
        playing = phone.kinds[phone.kinds.index("response.content_part.added") + 1 : -6]
        assert playing == [kind for kind in phone.kinds if re.fullmatch(r"response\..*\.delta", kind)]
        question, answer = (event["item"]["id"] for event in phone.of("conversation.item.added"))
        assert {event["item_id"] for event in phone.events if "input_audio" in event["type"]} == {question}
        assert {(e["response_id"], e["item_id"]) for e in phone.of("audio.delta")} == {(response["id"], answer)}
        assert [event["previous_item_id"] for event in phone.of("conversation.item.added")] == [None, question]
        assert "".join(event["delta"] for event in phone.of("transcript.delta")) == "You said Hello there."
        assert phone.of("speech_started")[0]["audio_start_ms"] == pytest.approx(700, abs=80)
        assert 1450 <= phone.of("speech_stopped")[0]["audio_end_ms"] < 2000
        assert len({event["event_id"] for event in phone.events}) == len(phone.events)


async def test_a_typed_turn_is_answered_only_when_asked():
    async with calling() as phone:
        await phone.type("Hi.")
        await phone.wait(2)
        assert not phone.of("response.created")
        await phone.send("response.create")
        await phone.send("response.create")
        await phone.until("response.done")
        assert phone.conversation == [("user", "Hi."), ("assistant", "You said Hi.")]
        assert errors(phone) == ["conversation_already_has_active_response"]


async def test_text_only_output_never_uses_the_voice():
    async with calling() as phone:
        await phone.update(output_modalities=["text"])
        await phone.say("Hello.")
        response = (await phone.until("response.done"))["response"]
        text = "".join(event["delta"] for event in phone.of("output_text.delta"))
        assert text.strip() == "You said Hello."
        assert response["output"][0]["content"] == [{"type": "output_text", "text": text}]
        assert not phone.engines.tts.pieces and not [kind for kind in phone.kinds if "output_audio" in kind]


async def test_a_manual_commit_takes_what_followed_the_clear_and_its_reply_is_unpaced():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: LONG
        await phone.detect_turns(None)
        await phone.say("Forget this.")
        await phone.send("input_audio_buffer.clear")
        await phone.send("input_audio_buffer.commit")
        await phone.say("Keep that.")
        await phone.wait(3)
        await phone.send("input_audio_buffer.commit")
        await phone.wait(2)
        assert errors(phone) == ["input_audio_buffer_commit_empty"]
        assert phone.of("cleared") and not phone.of("speech_started") and not phone.of("response.created")
        await phone.send("response.create")
        assert (await phone.until("response.done"))["at"] - phone.of("response.created")[0]["at"] < 1
        assert audio_bytes(phone) / 2 / RATE == pytest.approx(12 * AGENT_WORD_S, abs=0.02)
        assert phone.conversation == [("user", "Keep that."), ("assistant", LONG)]


@pytest.mark.parametrize("name", ["audio/pcmu", "audio/pcma"])
async def test_g711_is_heard_and_spoken(name):
    async with calling() as phone:
        phone.engines.tts.sound = lambda _: 0.3 * np.sin(2 * np.pi * 500 * np.arange(6615) / 22050)
        await phone.use_format(name)
        await phone.say("Hello.")
        await phone.until("response.done")
        assert phone.conversation == [("user", "Hello."), ("assistant", "You said Hello.")]
        assert audio_bytes(phone) == pytest.approx(3 * AGENT_WORD_S * 8000, abs=160)
        played = join(phone.played)
        assert np.abs(np.fft.rfft(played)).argmax() * 8000 / len(played) == pytest.approx(500, abs=2)
        assert played.max() == pytest.approx(0.3, abs=0.03)


async def test_appends_may_end_in_the_middle_of_a_sample():
    async with calling() as phone:
        data = phone.codec.encode(Audio(phone.engines.asr.speech("Odd bytes."), RATE))
        for start, end in itertools.pairwise([0, 0, 1, *range(1002, len(data), 1001), None]):
            await phone.send("input_audio_buffer.append", audio=base64.b64encode(data[start:end]).decode())
        assert (await phone.until("transcription.completed"))["transcript"] == "Odd bytes."


@pytest.mark.parametrize("by_hand", [False, True], ids=["detected", "committed"])
async def test_a_minute_appended_at_once_is_transcribed_whole(by_hand):
    sentences = [" ".join(f"w{(8 * row + column) % 101}" for column in range(8)) + " end." for row in range(20)]
    async with calling() as phone:
        if by_hand:
            await phone.detect_turns(None)
        await phone.append(join(np.pad(phone.engines.asr.speech(text), (0, 3 * RATE // 4)) for text in sentences))
        if by_hand:
            await phone.send("input_audio_buffer.commit")
        await asyncio.sleep(30)
        assert " ".join(text for role, text in phone.conversation if role == "user") == " ".join(sentences)


async def test_a_manual_commit_keeps_speech_that_barely_stands_out_from_the_room():
    async with calling() as phone:
        await phone.detect_turns(None)
        await phone.stream(np.random.default_rng(0).normal(0, 0.1, 4 * RATE))  # all speech, to this VAD
        await phone.send("input_audio_buffer.commit")
        await phone.until("transcription.completed")
        assert phone.engines.asr.heard[-1].seconds > 3.8


async def test_the_recogniser_gets_silence_before_a_word_that_opens_the_call():
    async with calling() as phone:
        await phone.say("Hello.")
        await phone.until("transcription.completed")
        heard = phone.engines.asr.heard[-1]
        assert not heard.samples[: heard.rate // 10].any()


async def test_partial_transcripts_come_while_the_user_speaks_and_add_up():
    async with calling() as phone:
        await phone.say(LONG)
        assert len(phone.of("transcription.delta")) >= 3
        assert (await phone.until("transcription.completed"))["transcript"] == LONG
        assert "".join(event["delta"] for event in phone.of("transcription.delta")) == LONG


async def test_with_transcription_off_the_turn_is_still_answered():
    async with calling() as phone:
        await phone.update(audio={"input": {"transcription": None}})
        await phone.say("Hello.")
        await phone.until("response.done")
        assert phone.conversation[-1] == ("assistant", "You said Hello.")
        assert not [kind for kind in phone.kinds if "transcription" in kind]


@pytest.mark.parametrize("silence_ms", [200, 1500, 4000])
async def test_server_vad_waits_for_the_silence_that_was_asked_for(silence_ms):
    async with calling() as phone:
        await phone.detect_turns({"type": "server_vad", "silence_duration_ms": silence_ms})
        assert await wait_after(phone, "Hello.") == pytest.approx(silence_ms / 1000, abs=0.1)


async def test_more_eagerness_means_a_shorter_wait():
    waits = []
    for eagerness in ("high", "medium", "low"):
        async with calling() as phone:
            await phone.detect_turns({"type": "semantic_vad", "eagerness": eagerness})
            waits.append(await wait_after(phone, "I would like"))
    assert np.diff(waits).min() > 0.2


async def test_without_create_response_a_turn_is_only_committed():
    async with calling() as phone:
        await phone.detect_turns({"type": "semantic_vad", "create_response": False})
        await phone.say("Hello.")
        await phone.wait(4)
        assert phone.conversation == [("user", "Hello.")] and not phone.of("response.created")


async def test_without_interrupt_response_the_reply_plays_out_and_the_turn_waits():
    async with calling() as phone:
        phone.engines.llm.answer = lambda text: LONG if text == "Count." else "Fine."
        await phone.detect_turns({"type": "semantic_vad", "interrupt_response": False})
        await phone.say("Count.")
        await phone.wait(2)
        await phone.say("Stop.")
        await phone.until("response.done", 2)
        assert phone.outcomes == ["completed", "completed"]
        assert {"Count.", LONG, "Stop.", "Fine."} == {text for _, text in phone.conversation}


async def test_the_idle_timeout_counts_from_the_end_of_playback_and_fires_once():
    async with calling() as phone:
        await phone.detect_turns({"type": "server_vad", "idle_timeout_ms": 5000})
        await phone.say("Hello.")
        ended = (await phone.until("response.done"))["at"]
        await phone.wait(14)
        assert [event["at"] - ended for event in phone.of("timeout_triggered")] == pytest.approx([5], abs=0.1)
        assert phone.of("committed")[-1]["item_id"] == phone.of("timeout_triggered")[0]["item_id"]
        assert phone.conversation[-1] == ("assistant", "Are you still there?")
