"""Tools in a call, whether the client runs them or the server."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon import CallHandle, ToolError
from antiphon.dialogue.call import MAX_TOOL_ROUNDS
from antiphon.dialogue.history import NO_RESULT_YET, Item, messages_of
from antiphon.dialogue.program import END_CALL, Program
from antiphon.engines.llm import ToolCall
from antiphon.tools import by_name
from antiphon.tools.functions import tool_from
from tests.phone import calling
from tests.scenes import COUNT, LONG, ask, cough, errors
from tests.scripted import AGENT_WORD_S

pytestmark = pytest.mark.looptime

BOOK = ToolCall("book", '{"people": 2}')
BYE = ToolCall("end_call", "{}")


def restaurant(seconds=0.001, outcome="Booked."):
    bookings = []

    async def book(people: int):
        bookings.append(people)
        await asyncio.sleep(seconds)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return Program(by_name([tool_from(book), END_CALL])), bookings


def follow(phone, script):
    phone.engines.llm.answer = lambda text: script.get(text, "Fine.")


def last_prompt(phone):
    return [(m.role, m.text or m.call.name) for m in phone.engines.llm.asked[-1].messages[1:]]


async def give_result(phone, output):
    call_id = (await phone.until("function_call_arguments.done"))["call_id"]
    await phone.send(
        "conversation.item.create", item={"type": "function_call_output", "call_id": call_id, "output": output}
    )
    await phone.send("response.create")


async def test_a_clients_tool_has_the_protocols_order_and_its_result_is_used():
    async with calling() as phone:
        follow(phone, {"Book.": [BOOK]})
        await phone.update(tools=[{"type": "function", "name": "book", "parameters": {"type": "object"}}])
        await phone.say("Book.")
        (call,) = (await phone.until("response.done"))["response"]["output"]
        assert (call["type"], call["name"], json.loads(call["arguments"])) == ("function_call", "book", {"people": 2})
        assert phone.kinds[phone.kinds.index("response.created") + 1 :] == [
            "response.output_item.added",
            "conversation.item.added",
            "response.function_call_arguments.delta",
            "response.function_call_arguments.done",
            "conversation.item.done",
            "response.output_item.done",
            "response.done",
        ]
        await give_result(phone, "Booked.")
        await phone.until("response.done", 2)
        assert last_prompt(phone) == [("user", "Book."), ("assistant", "book"), ("tool", "Booked.")]


async def test_a_call_does_not_wait_for_playback_and_its_sequel_may_be_asked_for_at_once():
    async with calling() as phone:
        follow(phone, {"Book.": [COUNT, BOOK]})
        await phone.update(tools=[{"name": "book"}])
        await phone.say("Book.")
        await give_result(phone, "Booked.")
        assert phone.now - phone.of("response.created")[0]["at"] < 0.5
        await phone.until("response.done", 2)
        assert not errors(phone) and phone.outcomes == ["completed"] * 2
        assert last_prompt(phone)[1:] == [("assistant", COUNT), ("assistant", "book"), ("tool", "Booked.")]


async def test_a_named_choice_narrows_the_tools_and_the_servers_names_are_its_own():
    async with calling(program=restaurant()[0]) as phone:
        await phone.update(tools=[{"name": "book"}])
        await phone.update(tools=[{"name": "a"}, {"name": "b"}])
        await phone.send("response.create", response={"tool_choice": {"type": "function", "name": "b"}})
        prompt = phone.engines.llm.asked[-1]
        assert ([tool.name for tool in prompt.tools], prompt.tool_choice) == (["b"], "required")
        assert errors(phone) == ["invalid_value"]


async def test_an_instant_result_follows_the_text_and_the_call_and_the_client_sees_neither():
    program, bookings = restaurant()
    async with calling(program=program) as phone:
        follow(phone, {"Book.": ["One moment.", BOOK], "Booked.": "All set."})
        await phone.say("Book.")
        await phone.until("response.done", 2)
        assert last_prompt(phone)[1:] == [("assistant", "One moment."), ("assistant", "book"), ("tool", "Booked.")]
        assert phone.conversation[1:] == [("assistant", "One moment."), ("assistant", "All set.")]
        assert bookings == [2] and "function_call" not in json.dumps(phone.events)
        added = phone.of("conversation.item.added")
        assert added[2]["previous_item_id"] == added[1]["item"]["id"]


async def test_a_speculative_reply_runs_no_tool():
    program, bookings = restaurant()
    async with calling(program=program) as phone:
        follow(phone, {"Book for two": [BOOK]})
        await phone.say("Book for two")
        await phone.wait(0.8)
        await phone.say("maybe later.")
        await phone.until("response.done")
        assert phone.engines.llm.prompts[0][-1] == ("user", "Book for two") and not bookings


async def test_a_reply_that_is_held_for_the_user_runs_no_tool():
    program, bookings = restaurant()
    async with calling(program=program) as phone:
        follow(phone, {"Book.": [0.5, BOOK]})
        await phone.say("Book.")
        await phone.until("response.created")
        await phone.say("But not for today.")
        await phone.until("response.done", 2)
        assert not bookings and last_prompt(phone) == [("user", "Book. But not for today.")]


@pytest.mark.parametrize("delay", [0.1, 1.5])
async def test_cutting_into_a_confirmation_keeps_the_call_and_its_result(delay):
    program, bookings = restaurant()
    async with calling(program=program) as phone:
        follow(phone, {"Book.": [LONG, BOOK]})
        await phone.say("Book.")
        await phone.until("output_audio.delta")
        await phone.wait(delay)
        await phone.say("Is there parking too?")
        await phone.wait(4)
        assert bookings == [2] and phone.outcomes == ["cancelled", "completed"]
        said = last_prompt(phone)
        assert said[0] == ("user", "Book.")
        assert said[-3:] == [("assistant", "book"), ("tool", "Booked."), ("user", "Is there parking too?")]


async def test_a_slow_tool_stops_nothing_and_its_late_result_is_used_once_the_user_is_quiet():
    async with calling(program=restaurant(seconds=6)[0]) as phone:
        follow(phone, {"Book.": [BOOK], "Booked.": "All set."})
        await phone.say("Book.")
        await phone.wait(1)
        await phone.say("Hello?")
        await phone.until("response.done", 2)
        assert last_prompt(phone)[1:] == [("assistant", "book"), ("tool", NO_RESULT_YET), ("user", "Hello?")]
        await phone.say(f"{LONG} {LONG}")
        assert len(phone.of("response.created")) == 2
        await phone.wait(3)
        assert ("tool", "Booked.") in last_prompt(phone) and phone.outcomes == ["completed"] * 3


@pytest.mark.parametrize(
    ("call", "how", "told"),
    [
        (BOOK, {"outcome": ToolError("we are full")}, "Error: we are full"),
        (BOOK, {"outcome": RuntimeError("password 1234")}, "Error: the tool failed."),
        (BOOK, {"seconds": 3600}, "Error: the tool did not answer in time."),
        (ToolCall("book", '{"people": "many"}'), {}, "Error: people: Input should be a valid integer"),
        (ToolCall("book", "{"), {}, "Error: the arguments: Invalid JSON"),
        (ToolCall("dance", "{}"), {}, "Error: there is no tool named dance"),
        (BOOK, {"outcome": {"table": 4}}, '{"table":4}'),
    ],
)
async def test_the_model_is_told_how_a_tool_ended(call, how, told):
    async with calling(program=restaurant(**how)[0]) as phone:
        follow(phone, {"Book.": [call]})
        await phone.say("Book.")
        await phone.wait(1)
        await asyncio.sleep(70)
        assert last_prompt(phone)[-1][1].startswith(told) and phone.conversation[-1] == ("assistant", "Fine.")


async def test_a_model_that_only_calls_tools_is_made_to_speak():
    program, bookings = restaurant()
    async with calling(program=program) as phone:
        llm = phone.engines.llm
        llm.answer = lambda _: "Enough." if llm.asked[-1].tool_choice == "none" else [BOOK]
        await phone.say("Book.")
        await phone.wait(3)
        assert len(bookings) == MAX_TOOL_ROUNDS and phone.conversation[-1] == ("assistant", "Enough.")


async def test_a_model_that_calls_tools_when_told_not_to_gets_none_run():
    program, bookings = restaurant()
    async with calling(program=program) as phone:
        phone.engines.llm.answer = lambda _: [BOOK]
        await phone.say("Book.")
        await phone.wait(3)
        assert len(bookings) == MAX_TOOL_ROUNDS and not phone.connection.call.driver.responding


async def test_a_tool_is_finished_though_the_caller_has_left():
    finished = []

    async def book(people: int, call: CallHandle):
        await asyncio.sleep(5)
        call.say("Done.")
        finished.append(call.id)

    async with calling(program=Program(by_name([tool_from(book)]))) as phone:
        follow(phone, {"Book.": [BOOK]})
        await phone.say("Book.")
        await phone.until("response.done")
    assert len(finished) == 1 and len(phone.of("response.created")) == 1


@pytest.mark.parametrize("paced", [True, False])
@pytest.mark.parametrize("script", [[LONG, BYE], [BYE]], ids=["with its farewell", "before its farewell"])
async def test_the_agent_hangs_up_once_its_farewell_has_been_heard(script, paced):
    async with calling(program=restaurant()[0]) as phone:
        phone.engines.llm.answer = lambda text: script if text == "Bye." else LONG
        if not paced:
            await phone.detect_turns(None)
        await phone.type("Bye.")
        await phone.send("response.create")
        await asyncio.wait_for(phone.connection.hung_up.wait(), 30)
        heard_for = phone.now - phone.of("output_audio.delta")[0]["at"]
        assert 12 * AGENT_WORD_S < heard_for < 12 * AGENT_WORD_S + 0.5
        assert phone.conversation[1:] == [("assistant", LONG)]


async def test_a_caller_who_interrupts_the_farewell_is_not_hung_up_on():
    async with calling(program=restaurant()[0]) as phone:
        follow(phone, {"Bye.": [LONG, BYE]})
        await phone.say("Bye.")
        await phone.wait(2)
        await phone.say("Wait one more thing.")
        await phone.wait(6)
        assert not phone.connection.hung_up.is_set() and phone.conversation[-1] == ("assistant", "Fine.")


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(["user", "assistant", "call", "tool"]), st.integers(0, 2)), max_size=12))
def test_in_any_history_each_call_has_a_result_right_after_it_and_no_result_is_lost(moves):
    items = []
    for place, (kind, number) in enumerate(moves):
        call = ToolCall("f", "{}", f"call{number}") if kind in ("call", "tool") else None
        items.append(Item("assistant" if kind == "call" else kind, "" if kind == "call" else f"text{place}", call=call))
    messages = list(messages_of(items))
    for before, message in zip([None, *messages], [*messages, None], strict=True):
        asks = bool(before and before.call and before.role == "assistant")
        assert asks == bool(message and message.role == "tool")
        assert not asks or message.call == before.call
    last_results = {item.call: item.text for item in items if item.role == "tool"}
    assert set(last_results.values()) <= {message.text for message in messages}


async def test_words_that_the_program_says_do_not_take_the_place_of_an_answer():
    async with calling() as phone:
        await phone.say("What is")
        phone.connection.call.say("Your table is ready.")
        await phone.say("the time?")
        await phone.wait(5)
        assert [text for _, text in phone.conversation[1:]] == ["You said What is the time?", "Your table is ready."]


async def test_a_result_is_spoken_of_though_the_tools_own_words_were_waiting_for_a_cough_to_end():
    async def book(people: int, call: CallHandle):
        await asyncio.sleep(1)
        call.say("Nearly there.")
        await asyncio.sleep(0.01)
        return "Booked."

    async with calling(program=Program(by_name([tool_from(book)]))) as phone:
        follow(phone, {"Book.": [BOOK]})
        await phone.say("Book.")
        await phone.until("response.done")
        await phone.wait(0.5)
        await phone.stream(cough(0.8))
        await phone.wait(4)
        assert [text for _, text in phone.conversation[1:]] == ["Nearly there.", "Fine."]


async def test_a_written_response_that_calls_a_servers_tool_is_followed_up_in_writing():
    async with calling(program=restaurant()[0]) as phone:
        follow(phone, {"Book.": [BOOK]})
        await ask(phone, "Book.", output_modalities=["text"])
        await phone.until("response.done", 2)
        assert phone.of("output_text.done") and not phone.of("output_audio.delta")


async def test_a_tool_that_awaits_something_cancelled_has_merely_failed():
    async def book(people: int):
        raise asyncio.CancelledError

    async with calling(program=Program(by_name([tool_from(book)]))) as phone:
        follow(phone, {"Book.": [BOOK]})
        await ask(phone, "Book.")
        await phone.wait(1)
        assert last_prompt(phone)[-1] == ("tool", "Error: the tool failed.")


@pytest.mark.parametrize("how", ["typing", "pushing to talk"])
async def test_a_caller_who_interrupts_the_farewell_by_hand_is_not_hung_up_on(how):
    async with calling(program=restaurant()[0]) as phone:
        follow(phone, {"Bye.": [LONG, BYE]})
        await phone.detect_turns(None)
        await ask(phone, "Bye.")
        await phone.wait(0.5)
        if how == "typing":
            await phone.type("Wait.")
        else:
            await phone.say("Wait.")
            await phone.send("input_audio_buffer.commit")
        await phone.send("response.create")
        await phone.wait(6)
        assert not phone.connection.hung_up.is_set() and phone.conversation[-1] == ("assistant", "Fine.")


async def test_a_sound_after_the_farewell_does_not_keep_the_line_open():
    async with calling(program=restaurant()[0]) as phone:
        follow(phone, {"Bye.": [LONG, BYE]})
        await phone.say("Bye.")
        await phone.until("response.done")
        await phone.stream(cough(0.5))
        assert phone.connection.hung_up.is_set()
