"""A reply's audio leaves evenly, whatever its engines and the event loop do."""

import asyncio
import base64
from types import SimpleNamespace

import numpy as np
import pytest

from antiphon.audio import Audio
from antiphon.dialogue.speaking import playout
from antiphon.engines.tts import Speech
from tests.phone import calling
from tests.scenes import counting

pytestmark = pytest.mark.looptime


def in_hand(phone):
    """The seconds of audio that the listener still has as each chunk after the first arrives."""
    deltas = phone.of("output_audio.delta")
    sent = np.cumsum(
        [len(base64.b64decode(delta["delta"])) / phone.codec.sample_bytes / phone.codec.rate for delta in deltas]
    )
    return sent[:-1] - [delta["at"] - deltas[0]["at"] for delta in deltas[1:]]


async def test_a_stall_of_the_sender_within_the_lead_leaves_no_gap_and_is_made_up(monkeypatch):
    stalls = []

    async def sleep(seconds):
        await asyncio.sleep(seconds + (stalls.pop() if stalls else 0))

    monkeypatch.setattr(playout, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    async with calling(lead_s=0.22) as phone:
        await counting(phone, 1)
        stalls.append(0.08)
        await phone.wait(2)
        ahead = in_hand(phone)[10:]
        assert [ahead.min(), ahead.max(), ahead[-1]] == pytest.approx([0.12, 0.2, 0.2], abs=0.005)


async def test_chunks_too_short_to_resample_send_no_empty_packet_and_keep_the_pace():
    async def in_crumbs(words, ahead, urgency):
        async for speech in say(words, ahead, urgency):
            *crumbs, rest = np.split(speech.audio.samples, [0, 1, 2])
            for crumb in crumbs:
                yield Speech(Audio(crumb, speech.audio.rate), [])
            yield Speech(Audio(rest, speech.audio.rate), speech.marks)

    async with calling(lead_s=0.08) as phone:
        await phone.use_format("audio/pcmu")
        say, phone.engines.tts.say = phone.engines.tts.say, in_crumbs
        await counting(phone, 2)
        assert all(delta["delta"] for delta in phone.of("output_audio.delta"))
        assert in_hand(phone)[10:] == pytest.approx(0.06, abs=0.005)


async def test_a_finished_sentence_is_spoken_while_the_model_stalls():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: [" Done", ".", 3.0, " Anything", " else?"]
        await phone.say("Go.")
        ended = phone.now
        assert (await phone.until("output_audio.delta"))["at"] - ended < 0.7
        await phone.until("response.done")
        assert phone.conversation[1] == ("assistant", "Done. Anything else?")
