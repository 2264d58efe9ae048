"""The session, its items and its responses, on a virtual clock."""

import copy
import json

import pytest
from openai.types.realtime import RealtimeClientEvent
from pydantic import TypeAdapter

from antiphon.dialogue.options import SPOKEN_STYLE
from tests.phone import calling
from tests.scenes import LONG, STOCK_UPDATES, ask, audio_bytes, errors, message, session
from tests.scripted import AGENT_WORD_S

pytestmark = pytest.mark.looptime


# The session


async def test_an_update_keeps_what_is_absent_and_null_turns_off_only_what_can_be_off():
    async with calling() as phone:
        await phone.update(instructions="Be brief.", audio={"output": {"speed": 1.2}})
        await phone.detect_turns({"type": "server_vad", "silence_duration_ms": 800, "idle_timeout_ms": 6000})
        expected = copy.deepcopy(session(phone))
        await phone.update(instructions=None, audio={"output": None, "input": {"format": None}})
        assert session(phone) == expected and expected["instructions"] == "Be brief."
        await phone.detect_turns({"type": "server_vad", "threshold": 0.7, "idle_timeout_ms": None})
        expected["audio"]["input"]["turn_detection"] |= {"threshold": 0.7, "idle_timeout_ms": None}
        assert session(phone) == expected
        await phone.detect_turns(None)
        await phone.update(audio={"input": {}})
        assert session(phone)["audio"]["input"]["turn_detection"] is None
        await phone.detect_turns({"type": "server_vad"})
        assert session(phone)["audio"]["input"]["turn_detection"]["silence_duration_ms"] == 500
        await phone.update(instructions="")
        await ask(phone, "Hi.")
        assert phone.engines.llm.prompts[-1][0] == ("system", SPOKEN_STYLE)


@pytest.mark.parametrize("event", STOCK_UPDATES)
async def test_what_stock_clients_send_is_accepted_and_so_is_the_sessions_own_echo(event):
    TypeAdapter(RealtimeClientEvent).validate_python(event)
    async with calling() as phone:
        await phone.connection.receive(json.dumps(event))
        echo = session(phone)
        await phone.send("session.update", session=echo)
        await phone.say("Hello.")
        await phone.until("response.done")
        assert phone.outcomes == ["completed"] and not errors(phone)
        assert session(phone) == echo and echo["model"] == event["session"].get("model", "antiphon")
        assert echo["audio"]["input"]["turn_detection"]["interrupt_response"] is True


# Items and responses


async def test_items_are_placed_retrieved_and_deleted_by_the_clients_ids():
    async with calling() as phone:
        for item, previous in [
            (message("C", id="c"), None),
            (message("A", "system", id="a"), "root"),
            (message("B", "assistant", id="b"), "a"),
            (message("D", id="d"), None),
            (message("again", id="a"), None),
            (message("lost"), "nowhere"),
        ]:
            await phone.send("conversation.item.create", item=item, previous_item_id=previous)
        assert [event["previous_item_id"] for event in phone.of("item.added")] == [None, None, "a", "c"]
        for action in ("retrieve", "delete", "retrieve", "delete", "truncate"):
            await phone.send(f"conversation.item.{action}", item_id="c", content_index=0, audio_end_ms=0)
        await phone.send("conversation.item.truncate", item_id="d", content_index=0, audio_end_ms=0)
        assert phone.of("retrieved")[0]["item"]["content"] == message("C")["content"]
        assert errors(phone) == [
            "item_create_duplicate_item_id",
            "item_create_invalid_previous_item_id",
            *(f"item_{action}_invalid_item_id" for action in ("retrieve", "delete", "truncate")),
            "unsupported_content_type",
        ]
        await ask(phone, "E")
        assert phone.engines.llm.prompts[-1][1:] == [("system", "A"), ("assistant", "B"), ("user", "D"), ("user", "E")]


@pytest.mark.parametrize(
    ("kind", "kept"),
    [("response.cancel", "one two three"), ("conversation.item.truncate", "one"), ("conversation.item.delete", None)],
)
async def test_a_reply_that_is_playing_can_be_stopped(kind, kept):
    async with calling() as phone:
        phone.engines.llm.answer = lambda text: LONG if text == "Count." else "Fine."
        await phone.say("Count.")
        delta = await phone.until("output_audio.delta")
        await phone.send("response.cancel", response_id="another")
        await phone.wait(3 * AGENT_WORD_S)
        await phone.send(kind, response_id=delta["response_id"], item_id=delta["item_id"], audio_end_ms=300)
        (done,) = phone.of("response.done")
        assert done["response"]["status_details"] == {"type": "cancelled", "reason": "client_cancelled"}
        assert errors(phone) == ["response_cancel_not_active"]
        await ask(phone, "And?")
        assert dict(phone.engines.llm.prompts[-1]).get("assistant") == kept


async def test_an_item_that_the_server_withdrew_can_still_be_truncated_and_its_id_used_again():
    async with calling() as phone:
        await phone.say("I am Maria.")
        gone = (await phone.until("output_audio.delta"))["item_id"]
        await phone.say("Lopez.")
        await phone.until("response.done", 2)
        await phone.send("conversation.item.truncate", item_id=gone, content_index=0, audio_end_ms=50)
        await phone.send("conversation.item.create", item=message("Back", id=gone))
        await phone.send("conversation.item.delete", item_id=gone)
        await ask(phone, "And?")
        assert not errors(phone) and ("user", "Back") not in phone.engines.llm.prompts[-1]


async def test_overrides_and_metadata_last_for_one_response():
    async with calling() as phone:
        metadata, sound = {"client_event_id": "7"}, {"output": {"format": {"type": "audio/pcmu"}}}
        first = await ask(phone, "Hi.", instructions="Rhyme.", max_output_tokens=2, metadata=metadata, audio=sound)
        assert first["metadata"] == phone.of("response.created")[0]["response"]["metadata"] == metadata
        assert first["status_details"] == {"type": "incomplete", "reason": "max_output_tokens"}
        assert first["usage"]["output_tokens"] == 2 and phone.conversation[-1] == ("assistant", "You said")
        assert audio_bytes(phone) == pytest.approx(2 * AGENT_WORD_S * 8000, abs=160)
        second = await ask(phone, "Hi.")
        assert (second["status"], second["metadata"]) == ("completed", None)
        assert [prompt[0][1] for prompt in phone.engines.llm.prompts] == ["Rhyme.", SPOKEN_STYLE]
