"""Input that comes late, early or not at all."""

import asyncio

import numpy as np
import pytest

from tests.phone import calling
from tests.scenes import COUNT, counting

pytestmark = pytest.mark.looptime


@pytest.mark.parametrize("detection", [{"type": "server_vad", "silence_duration_ms": 200}, {"type": "semantic_vad"}])
async def test_words_over_a_reply_are_not_lost_to_a_slow_recogniser(detection):
    async with calling() as phone:
        await phone.detect_turns(detection)
        await counting(phone)
        phone.engines.asr.delay = 1.9
        await phone.say("Stop.")
        await phone.until("response.done", 2)
        assert phone.conversation[2] == ("user", "Stop.")


async def test_a_stream_of_long_chunks_is_not_taken_for_one_that_stopped():
    async with calling() as phone:
        await phone.detect_turns({"type": "server_vad"})
        for text in ("a b c d e f g h", "i j k l m n o p."):
            await phone.append(phone.engines.asr.speech(text))
            await asyncio.sleep(2)
        await asyncio.sleep(2)
        assert [text for role, text in phone.conversation if role == "user"] == ["a b c d e f g h i j k l m n o p."]


async def test_echo_is_still_found_after_a_reply_with_the_microphone_off():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: COUNT
        await phone.type("Count.")
        await phone.send("response.create")
        await asyncio.sleep(7)
        phone.flush_loudspeaker()
        phone.echo_gain = 0.3
        await phone.send("response.create")
        await phone.until("response.done", 2)
        assert np.diff(np.flatnonzero(phone.loudness() > 0.02)).max() <= 12  # the first instant may duck it


async def test_a_quick_answer_to_a_short_question_is_a_new_turn():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: "Which city then?"
        await phone.say("Weather.")
        await phone.until("output_audio.delta")
        await phone.wait(0.75)
        await phone.say("Paris.")
        await phone.until("response.done", 2)
        assert phone.conversation[:3] == [("user", "Weather."), ("assistant", "Which city then?"), ("user", "Paris.")]
