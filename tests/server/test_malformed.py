"""Events that are wrong, and the validity of all that the server sends."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import strategies as st

from antiphon.engines.llm import ToolCall
from antiphon.server import realtime
from tests.fuzz.spoiling import fuzz, mutated
from tests.phone import calling
from tests.scenes import STOCK_UPDATES, ask, detection, errors, message, session, update

pytestmark = pytest.mark.looptime


def create(item):
    return {"type": "conversation.item.create", "item": item}


MALFORMED = {
    "empty": ("", None),
    "bad JSON": ('{"type":', None),
    "binary": (b"\xff\x00\xfe", None),
    "not an object": ("[1]", None),
    "deep nesting": ("[" * 100_000, None),
    "lone surrogate": (json.dumps(update(instructions="\ud800")), None),
    "endless number": ('{"type":' + "9" * 10_000 + "}", None),
    "no type": ({}, "type"),
    "unknown type": ({"type": "session.explode"}, "type"),
    "type is a list": ({"type": []}, "type"),
    "no audio": ({"type": "input_audio_buffer.append"}, "audio"),
    "not base64": ({"type": "input_audio_buffer.append", "audio": "é!"}, "audio"),
    "wrong type": (update(instructions=7, output_modalities=["text"]), "session.instructions"),
    "long text": (update(instructions="x" * 200_000), "session.instructions"),
    "other rate": (update(audio={"input": {"format": {"rate": 16000}}}), "rate"),
    "not a number": (update(audio={"output": {"speed": float("nan")}}), "speed"),
    "huge padding": (detection(type="server_vad", prefix_padding_ms=10**400), "prefix_padding_ms"),
    "huge timeout": (detection(type="server_vad", idle_timeout_ms=10**400), "idle_timeout_ms"),
    "huge end": ({"type": "conversation.item.truncate", "item_id": "a", "audio_end_ms": 10**400}, "audio_end_ms"),
    "bad role": ({"type": "conversation.item.create", "item": message("x", "robot")}, "item.role"),
    "bad override": ({"type": "response.create", "response": {"instructions": 7}}, "response.instructions"),
    "image": (create({"role": "user", "content": [{"type": "input_image", "image_url": "x"}]}), "item.content.0"),
    "unknown item": (create({"type": "poem"}), "item"),
    "stray result": (create({"type": "function_call_output", "call_id": "c", "output": ""}), "item.call_id"),
    "MCP tool": (
        update(tools=[{"type": "mcp", "server_label": "x", "server_url": "http://x.invalid"}]),
        "tools.0.type",
    ),
    "same tool twice": (update(tools=[{"name": "a"}] * 2), "session.tools"),
    "unknown tool chosen": (update(tool_choice={"type": "function", "name": "a"}), "session"),
    "no language": (update(audio={"input": {"transcription": {"language": "<|x|>"}}}), "language"),
}


@pytest.mark.parametrize(("event", "param"), MALFORMED.values(), ids=MALFORMED)
async def test_a_malformed_event_gets_one_error_and_changes_nothing(event, param):
    async with calling() as phone:
        await phone.connection.receive(json.dumps(event | {"event_id": "mine"}) if param else event)
        assert phone.kinds == ["session.created", "error"]
        error = phone.events[1]["error"]
        assert error["type"] == "invalid_request_error" and len(error["message"]) < 1000
        if param:
            assert error["event_id"] == "mine" and error["param"].endswith(param)
        await phone.update()
        assert session(phone) == phone.events[0]["session"]
        assert (await ask(phone, "Hi."))["status"] == "completed"


WELL_FORMED = [
    *STOCK_UPDATES,
    detection(type="server_vad", threshold=0.5, prefix_padding_ms=1, silence_duration_ms=1, idle_timeout_ms=9),
    {"type": "input_audio_buffer.append", "audio": "AAAA" * 4000, "event_id": "e"},
    {"type": "input_audio_buffer.commit"},
    {"type": "conversation.item.create", "item": message("Hi.", id="a"), "previous_item_id": "root"},
    {"type": "conversation.item.truncate", "item_id": "a", "content_index": 0, "audio_end_ms": 1},
    {"type": "conversation.item.delete", "item_id": "a"},
    {"type": "response.create", "response": {"instructions": "x", "max_output_tokens": 1, "metadata": {"k": "v"}}},
    {"type": "response.cancel", "response_id": "r"},
    update(tools=[{"type": "function", "name": "f", "parameters": {}}], tool_choice={"type": "function", "name": "f"}),
    create({"type": "function_call", "name": "f", "call_id": "c", "arguments": "{}"}),
    create({"type": "function_call_output", "call_id": "c", "output": "1"}),
    create({"role": "user", "content": [{"type": "input_audio", "audio": "AAAA" * 400}]}),
    {"type": "response.create", "response": {"conversation": "none", "input": [{"type": "item_reference", "id": "a"}]}},
]


@fuzz(150, st.lists(st.sampled_from(WELL_FORMED).flatmap(lambda event: mutated(event) | st.just(event)), max_size=8))
async def test_no_run_of_mutated_events_ends_the_call(events):
    async with calling() as phone:
        for event in events:
            await phone.connection.receive(json.dumps(event))
        await phone.detect_turns(None)
        await phone.send("response.cancel")
        await phone.wait(1)
        await ask(phone, "Hi.", output_modalities=["text"], max_output_tokens="inf")
        assert phone.conversation[-1][1].strip() == "You said Hi."
        assert "engine_failed" not in errors(phone)


async def test_every_event_that_the_server_can_send_is_valid():
    async with calling() as phone:
        await phone.detect_turns({"type": "server_vad", "idle_timeout_ms": 3000})
        await phone.say("Hello there you.")
        item = (await phone.until("response.done"))["response"]["output"][0]
        for action in ("truncate", "retrieve", "delete", "delete"):
            await phone.send(f"conversation.item.{action}", item_id=item["id"], content_index=0, audio_end_ms=100)
        await phone.send("input_audio_buffer.clear")
        await ask(phone, "Hi.", output_modalities=["text"])
        await phone.until("timeout_triggered")
        await phone.until("response.done", 3)
        phone.engines.llm.answer = lambda _: [ToolCall("f", "{}")]
        await ask(phone, "Hi.", tools=[{"name": "f"}])
        phone.engines.asr.error = RuntimeError("broken")
        await phone.say("Lost.")
        await phone.until("transcription.failed")
    assert len(set(phone.kinds)) == 30 and not phone.invalid
    source = "".join(path.read_text() for path in Path(realtime.__file__).parent.glob("*.py"))
    # Only WebRTC has an output buffer, and its own tests check those events.
    assert set(re.findall(r'\.send\(\s*"(?!antiphon|output_audio_buffer)([\w.]+)"', source)) <= set(phone.kinds)
