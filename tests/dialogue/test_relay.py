"""End-to-end calls: a second Antiphon behind the Realtime adapter, and a model that only listens and speaks."""

import asyncio
import contextlib
import json

import numpy as np
import pytest

from antiphon.audio import Audio, decibels, join
from antiphon.engines.e2e.moshi.replies import Replies
from antiphon.engines.e2e.realtime.dialect import Dialect
from antiphon.engines.e2e.realtime.link import RealtimeLink, next_event
from antiphon.engines.llm import ToolCall
from antiphon.errors import EngineError
from antiphon.metrics import latency
from antiphon.timeline import Contest, Stages
from tests import scripted
from tests.phone import calling

pytestmark = pytest.mark.looptime

COUNT = "one two three four five six seven eight nine ten eleven twelve."


class Upstream:
    """The model, and its own line."""

    steerable = True

    def __init__(self):
        self.engines, self.down, self.mute = scripted.engines(), False, False

    @contextlib.asynccontextmanager
    async def connect(self):
        if self.down:
            raise EngineError("it is down")
        self.mute, self._sent, self._read = False, asyncio.Queue(), 0
        async with calling(self.engines) as self.far:
            serving = asyncio.create_task(self._serve())
            try:
                yield RealtimeLink(self, Dialect((await next_event(self))["session"], None))
            finally:
                serving.cancel()

    async def _serve(self):
        while True:
            await self.far.connection.receive(await self._sent.get())

    def send(self, message):
        self._sent.put_nowait(message)

    async def receive(self):
        while self.mute or self._read == len(self.far.events):
            await asyncio.sleep(0.005)
        if self.down:
            raise EngineError("it is down")
        self._read += 1
        return json.dumps(self.far.events[self._read - 1])


class Talker:
    """Starts to hum 0.8 s after a sound, and stops when it hears another."""

    steerable = False

    def __init__(self):
        self._heard, self._replies, self._quiet_s = asyncio.Queue(), Replies(), 99
        self.hear = self._heard.put_nowait

    def connect(self):
        return contextlib.nullcontext(self)

    def configure(self, prompt, **how):
        pass

    def cut(self, reply, played_s):
        self._replies.mute(reply)

    async def happenings(self):
        while audio := await self._heard.get():
            self._quiet_s = 0 if decibels(audio.samples) > -45 else self._quiet_s + audio.seconds
            hum = 0.1 * np.sin(np.arange(len(audio.samples)) * np.pi / 40) * (0.8 < self._quiet_s < 3)
            for happening in self._replies.audio(Audio(join([hum]), audio.rate)):
                yield happening


@contextlib.asynccontextmanager
async def relayed(model=None, switch=True):
    model, engines = model or Upstream(), scripted.engines()
    if model.steerable:
        engines.asr._words = model.engines.asr._words
    async with calling(engines, others=[scripted.spec("e2e", "far", model)]) as phone:
        if switch:
            await phone.update(model="far")
        await phone.wait(0.5)
        yield phone, model


async def exchange(phone, text):
    count = len(phone.of("response.done"))
    await phone.say(text)
    await phone.until("response.done", count + 1)


def entries(phone, kind):
    return [entry for entry in phone.timeline if isinstance(entry, kind)]


async def test_a_switch_either_way_keeps_the_history_and_every_gap_is_timed():
    async with relayed(switch=False) as (phone, model):
        await exchange(phone, "First.")
        await phone.update(model="far")
        await exchange(phone, "Second.")
        await phone.update(model="llm")
        await exchange(phone, "Third.")
    turns = [[("user", text), ("assistant", f"You said {text}")] for text in ("First.", "Second.", "Third.")]
    said = [message for turn in turns for message in turn]
    assert phone.conversation == said and not phone.of("error")
    assert model.engines.llm.prompts[-1][1:] == said[:3] and phone.engines.llm.prompts[-1][1:] == said[:5]
    assert [0 < latency.split(stages).gap < 1 for stages in entries(phone, Stages)] == [True] * 3


async def test_an_interruption_leaves_what_was_heard_in_both_histories():
    async with relayed() as (phone, model):
        model.engines.llm.answer = lambda text: COUNT if text == "Count." else "Fine."
        await phone.say("Count.")
        await phone.until("audio.delta")
        await phone.wait(2)
        await phone.say("Now tell me something else.")
        await phone.until("response.done", 2)
    heard = phone.conversation[1][1]
    assert phone.outcomes == ["cancelled", "completed"] and COUNT.startswith(heard) and 5 <= len(heard.split()) < 12
    assert model.engines.llm.prompts[-1][2] == ("assistant", heard)
    assert [contest.outcome for contest in entries(phone, Contest)] == ["interrupted"]


async def test_a_client_s_truncation_reaches_the_model():
    async with relayed() as (phone, model):
        model.engines.llm.answer = lambda text: COUNT
        await phone.say("Count.")
        item = (await phone.until("audio.delta"))["item_id"]
        await phone.wait(2)
        await phone.send("conversation.item.truncate", item_id=item, content_index=0, audio_end_ms=900)
        await phone.wait(0.5)
        await exchange(phone, "Again.")
    assert phone.outcomes == ["cancelled", "completed"]
    assert model.engines.llm.prompts[-1][2] == ("assistant", "one two three")


async def test_a_turn_that_the_model_takes_back_is_joined_to_its_sequel():
    async with relayed() as (phone, model):
        model.engines.llm.delay = 1
        await phone.say("Book a table.")
        await phone.until("response.created")
        await phone.say("For two people.")
        await phone.until("response.done", 2)
    assert [text for role, text in phone.conversation if role == "user"] == ["Book a table. For two people."]


async def test_a_model_that_never_answers_gets_an_error_and_one_with_no_transcripts_gets_ours():
    async with relayed() as (phone, model):
        detection = {"type": "semantic_vad", "create_response": False}
        await model.far.update(audio={"input": {"transcription": None, "turn_detection": detection}})
        await phone.say("Anyone there?")
        await phone.until("error", patience=26)
        await phone.wait(1.5)
        await exchange(phone, "Again.")
    assert phone.conversation == [("user", "Anyone there?"), ("user", "Again."), ("assistant", "You said Again.")]


async def test_a_tool_is_called_and_its_result_is_spoken():
    async with relayed() as (phone, model):
        model.engines.llm.answer = lambda text: [ToolCall("clock", "{}")] if text == "Time?" else f"It is {text}"
        await phone.update(tools=[{"type": "function", "name": "clock"}])
        await exchange(phone, "Time?")
        result = {
            "type": "function_call_output",
            "call_id": phone.of("arguments.done")[0]["call_id"],
            "output": "noon.",
        }
        await phone.send("conversation.item.create", item=result)
        await phone.send("response.create")
        await phone.until("response.done", 2)
    assert phone.conversation[-1] == ("assistant", "It is noon.") and not phone.of("error")


async def test_push_to_talk_and_a_request_that_is_cancelled_at_once():
    async with relayed() as (phone, _):
        await phone.detect_turns(None)
        await phone.say("Hello.")
        await phone.send("input_audio_buffer.commit")
        await phone.send("response.create")
        await phone.send("response.cancel")
        await phone.wait(1)
        await phone.send("response.create")
        await phone.wait(3)
    assert phone.outcomes == ["cancelled", "completed"]
    assert phone.conversation == [("user", "Hello."), ("assistant", "You said Hello.")]


@pytest.mark.parametrize("fault", ["mute", "down"])
async def test_a_model_that_hangs_or_goes_fails_one_reply_and_the_next_turn_works(fault):
    async with relayed() as (phone, model):
        await phone.say("Tell me more.")
        await phone.until("audio.delta")
        setattr(model, fault, True)
        await phone.until("error", patience=21)
        await phone.wait(3)
        model.down = False
        await phone.wait(1.5)
        await exchange(phone, "Again.")
    assert phone.outcomes == ["failed", "completed"] and len(phone.of("error")) == 1
    assert model.engines.llm.prompts[-1][1] == ("user", "Tell me more.")


async def test_a_model_with_no_turns_gets_ours_and_the_same_figures():
    async with relayed(Talker()) as (phone, _):
        await phone.say("Hello there.")
        await phone.wait(1.5)
        await phone.say("Wait a moment please.")
        await phone.until("response.done", 2)
    assert [text for role, text in phone.conversation if role == "user"] == ["Hello there.", "Wait a moment please."]
    assert [latency.split(stages).gap for stages in entries(phone, Stages)] == pytest.approx([0.8, 0.8], abs=0.15)
    assert [contest.outcome for contest in entries(phone, Contest)] == ["interrupted"]
