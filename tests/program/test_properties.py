"""Tool calls, interruptions, cancels, switches and hang-ups, in random orders."""

import asyncio
import itertools
import random

import pytest

from antiphon import CallHandle
from antiphon.dialogue.program import END_CALL, Program
from antiphon.engines.llm import ToolCall
from antiphon.tools import by_name
from antiphon.tools.functions import tool_from
from tests import scripted
from tests.phone import calling
from tests.scenes import cough

pytestmark = pytest.mark.looptime


@pytest.mark.parametrize("seed", range(12))
async def test_in_any_order_each_tool_runs_once_and_the_call_recovers(seed):
    chance, numbers, booked, ended = random.Random(seed), itertools.count(), [], []

    async def book(number: int, call: CallHandle):
        booked.append(number)
        if chance.random() < 0.3:
            call.say("Hold on.")
        await asyncio.sleep(chance.choice([0, 0.3, 2]))
        return f"Booked {number}."

    async def on_end(call):
        ended.append(call.id)

    def answer(text):
        booking = ToolCall("book", f'{{"number": {next(numbers)}}}')
        scripts = [[booking], ["One moment.", booking], [0.4, booking, ToolCall("look", "{}")], [RuntimeError()]]
        scripts += ["One two three four five.", ["Bye now.", ToolCall("end_call", "{}")]]
        return chance.choice(scripts) if text == "Book." else "Fine."

    async def give_result():
        for call in phone.of("function_call_arguments.done")[-1:]:
            item = {"type": "function_call_output", "call_id": call["call_id"], "output": "Seen."}
            await phone.send("conversation.item.create", item=item)
            await phone.send("response.create")

    async def write():
        await phone.type("Book.")
        await phone.send("response.create", response={"conversation": chance.choice(["auto", "none"])})

    async def delete():
        for event in phone.of("conversation.item.added")[-1:]:
            await phone.send("conversation.item.delete", item_id=event["item"]["id"])

    moves = [
        *[lambda: phone.say("Book.")] * 3,
        lambda: phone.say("Wait a moment."),
        lambda: phone.stream(cough()),
        lambda: phone.send("response.cancel"),
        lambda: phone.send("input_audio_buffer.clear"),
        lambda: phone.update(model=chance.choice(["llm", "wise"])),
        give_result,
        write,
        delete,
    ]
    engines, wise, tasks = scripted.engines(), scripted.Mind(), asyncio.all_tasks()
    engines.llm.answer = wise.answer = answer
    program = Program(by_name([tool_from(book), END_CALL]), on_end=[on_end])
    async with calling(engines, others=[scripted.spec("llm", "wise", wise)], program=program) as phone:
        await phone.update(tools=[{"name": "look"}])
        for _ in range(chance.randint(4, 12)):
            await chance.choice(moves)()
            await phone.wait(chance.choice([0, 0.1, 0.4, 0.9]))
        if seed % 3:  # the others hang up in the thick of it
            await phone.wait(2.5)
            await asyncio.sleep(30)
            call = phone.connection.call
            assert not call.driver.responding
            results = [item.text for item in call.history.items if item.private and item.role == "tool"]
            assert all(results.count(f"Booked {number}.") == 1 for number in booked)
            await phone.say("Hello there.")
            await phone.wait(1.5)
            assert phone.conversation[-2:] == [("user", "Hello there."), ("assistant", "Fine.")]
    assert len(booked) == len(set(booked)) and len(ended) == 1
    assert not any([engines.llm.open_chats, wise.open_chats, wise.open_generations, engines.tts.open_speakers])
    assert asyncio.all_tasks() == tasks
