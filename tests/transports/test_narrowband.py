"""Turn-taking on a G.711 line."""

import pytest

from antiphon.dialogue.program import END_CALL
from antiphon.engines.llm import ToolCall
from tests.scenes import COUNT, LONG
from tests.scripted import AGENT_WORD_S
from tests.transports.lines import ringing

pytestmark = pytest.mark.looptime


async def test_a_lone_yes_is_a_turn_even_if_its_transcript_is_late():
    async with ringing() as handset:
        handset.engines.asr.delay = 1
        await handset.say("Yes.", word_s=0.18)
        await handset.wait(4)
        assert handset.said == ["Yes.", "You said Yes."]


async def test_ten_digits_in_groups_are_one_turn():
    groups = ["four one five.", "five five five.", "zero one nine nine."]  # each sounds finished
    async with ringing() as handset:
        handset.engines.llm.answer = lambda text: "Fine."
        for group in groups:
            assert not handset.heard_s
            await handset.say(group)
            await handset.wait(0.9)
        await handset.wait(2)
        assert handset.said == [" ".join(groups), "Fine."]


@pytest.mark.parametrize("frames_late", [3, 12])
async def test_line_echo_interrupts_nothing(frames_late):
    async with ringing() as handset:
        handset.echo_gain, handset.echo_frames = 10 ** (-15 / 20), frames_late
        handset.engines.llm.answer = lambda text: COUNT
        await handset.say("Count.")
        await handset.wait(8)
        assert handset.said == ["Count.", COUNT] and len(handset.engines.llm.prompts) == 1


async def test_a_farewell_is_heard_to_its_end():
    async with ringing({"end_call": END_CALL}) as handset:
        handset.engines.llm.answer = lambda text: [LONG, ToolCall("end_call", "{}")]
        await handset.say("Bye.")
        await handset.wait(6)
        assert handset.carrying.done() and handset.heard_s >= len(LONG.split()) * AGENT_WORD_S - 0.001
