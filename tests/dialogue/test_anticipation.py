"""A reply that is begun while the last word still fades."""

from dataclasses import replace

import numpy as np
import pytest

from antiphon.audio import join
from antiphon.dialogue.options import TurnOptions
from antiphon.engines.worker import Urgency
from tests.phone import calling
from tests.scenes import cough
from tests.scripted import RATE

pytestmark = pytest.mark.looptime


def anticipating(phone, instant=True):
    phone.engines.turn.instant, phone.engines.asr.delay, phone.engines.llm.delay = instant, 0.02, 0.15


def asked(phone):
    return [prompt[-1][1] for prompt in phone.engines.llm.prompts]


def mishear_in_passing(phone, change):
    """Only the pass at a pause gets the words right."""
    transcribe = phone.engines.asr.transcribe

    async def mishear(audio, draft, urgency, language):
        heard = await transcribe(audio, draft, urgency, language)
        return replace(heard, text=change(heard.text)) if urgency is Urgency.SPARE else heard

    phone.engines.asr.transcribe = mishear


async def test_a_slow_model_answers_sooner_and_is_asked_once():
    gaps = []
    for instant in (False, True):
        async with calling() as phone:
            anticipating(phone, instant)
            await phone.say("What is it?")
            ended = phone.now
            gaps.append((await phone.until("output_audio.delta"))["at"] - ended)
            assert asked(phone) == ["What is it?"]
    assert gaps[1] < gaps[0] - 0.05


@pytest.mark.parametrize(
    ("said", "early", "replies"),
    [("Add 3.5 now.", "add, 3.5 now!", 1), ("Add 3.5 now.", "Add 35 now.", 2), ("Cancel it?", "Cancel it.", 2)],
)
async def test_it_stands_only_if_the_last_pass_hears_the_same_words(said, early, replies):
    async with calling() as phone:
        anticipating(phone)
        mishear_in_passing(phone, lambda text: early if text == said else text)
        await phone.say(said)
        await phone.until("response.done")
        assert asked(phone) == [early, said][:replies]
        assert phone.conversation == [("user", said), ("assistant", f"You said {asked(phone)[-1]}")]


async def test_it_is_dropped_as_soon_as_another_word_comes():
    async with calling() as phone:
        anticipating(phone)
        await phone.say("Is it open?")
        assert phone.engines.llm.open_generations == 1
        phone.engines.asr.delay = 2
        await phone.say("on")
        assert phone.engines.llm.open_generations == 0 and not phone.of("response.created")


@pytest.mark.parametrize(("hears", "replies"), [(False, 1), (True, 2)])
async def test_a_consonant_after_a_short_pause_starts_it_again_only_for_a_model_that_hears(hears, replies):
    async with calling() as phone:
        anticipating(phone)
        phone.engines.llm.hears = hears
        await phone.stream(join([phone.engines.asr.speech("Any milk?"), np.zeros(RATE // 12), cough(0.07) / 2]))
        await phone.until("response.done")
        assert asked(phone) == ["Any milk?"] * replies


@pytest.mark.parametrize(("hears", "wait", "early"), [(False, None, True), (True, None, False), (False, 0.5, False)])
async def test_a_model_that_hears_and_a_fixed_wait_get_no_early_start(hears, wait, early):
    async with calling(turns=TurnOptions(silence_s=wait)) as phone:
        anticipating(phone)
        phone.engines.llm.hears = hears
        await phone.say("Is it open?")
        await phone.wait(0.02)
        assert bool(asked(phone)) == early
