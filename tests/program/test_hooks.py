"""Hooks, and what they can do with a call."""

import asyncio

import pytest

from antiphon import Turn
from antiphon.dialogue.call import MAX_WAITING_SCRIPTS
from antiphon.dialogue.program import Program
from tests.phone import calling
from tests.scenes import counting

pytestmark = pytest.mark.looptime


def diary():
    seen = []

    async def start(call):
        seen.append("start")

    async def turn(call, turn):
        seen.append(turn)

    async def end(call):
        seen.append(call.turns)

    return seen, Program(on_start=[start], on_turn=[turn], on_end=[end])


async def test_hooks_run_in_order_and_see_what_was_heard():
    seen, program = diary()
    async with calling(program=program) as phone:
        await counting(phone)
        await phone.say("Stop.")
        await phone.until("response.done", 2)
    turns = [Turn(role, text, text.startswith("one two")) for role, text in phone.conversation]
    assert len(turns) == 4 and seen == ["start", *turns, turns]


async def test_a_turn_that_was_taken_back_is_reported_once_and_whole():
    seen, program = diary()
    async with calling(program=program) as phone:
        await phone.say("I am Maria.")
        await phone.until("output_audio.delta")
        await phone.wait(0.2)
        await phone.say("Lopez.")
        await phone.until("response.done", 2)
    assert seen[1:-1] == [Turn("user", "I am Maria. Lopez."), Turn("assistant", "You said I am Maria. Lopez.")]


async def test_a_hook_can_instruct_speak_and_hang_up():
    async def start(call):
        call.instruct("Be Ada's butler.")

    async def turn(call, turn):
        if turn.role == "user":
            call.say("That will be all.")
            call.hang_up()

    async with calling(program=Program(on_start=[start], on_turn=[turn])) as phone:
        await phone.say("Hello.")
        await phone.until("response.done", 2)
        assert not phone.connection.hung_up.is_set()
        await phone.wait(0.5)
        assert phone.connection.hung_up.is_set() and phone.conversation[-1] == ("assistant", "That will be all.")
        assert phone.engines.llm.prompts[-1][0] == ("system", "Be Ada's butler.")


async def test_a_flood_of_things_to_say_is_bounded():
    async with calling() as phone:
        for _ in range(1000):
            phone.connection.call.say("Hi.")
        await asyncio.sleep(600)
        assert len(phone.outcomes) == 1 + MAX_WAITING_SCRIPTS


async def test_a_hook_that_fails_or_hangs_harms_neither_the_call_nor_later_hooks(caplog):
    async def fail(call):
        raise RuntimeError("broken")

    seen, program = diary()
    async with calling(program=Program(on_start=[fail, lambda _: asyncio.Future()], on_end=program.on_end)) as phone:
        await phone.say("Hello.")
        await phone.until("response.done", patience=5)
    assert len(seen[0]) == 2 and "broken" in caplog.text


async def test_a_hook_that_awaits_something_cancelled_does_not_stop_later_hooks():
    ended = []

    async def on_start(call):
        raise asyncio.CancelledError

    async def on_end(call):
        ended.append(call.id)

    async with calling(program=Program(on_start=[on_start], on_end=[on_end])) as phone:
        await phone.wait(0.1)
    assert len(ended) == 1
