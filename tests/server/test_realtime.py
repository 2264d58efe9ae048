"""The Realtime protocol, on a virtual clock. The phone holds every event to the types of OpenAI's SDK."""

import asyncio
import base64
import copy
import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.realtime import RealtimeClientEvent
from pydantic import TypeAdapter

from antiphon.audio import Audio, join
from antiphon.dialogue.options import SPOKEN_STYLE
from antiphon.server import realtime
from tests.phone import calling
from tests.scripted import AGENT_WORD_S, RATE

pytestmark = pytest.mark.looptime

LONG = "one two three four five six seven eight nine ten eleven twelve."


def message(text, role="user", **fields):
    part = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
    return {"type": "message", "role": role, "content": [part], **fields}


def update(**session):
    return {"type": "session.update", "session": {"type": "realtime", **session}}


def detection(**fields):
    return update(audio={"input": {"turn_detection": fields}})


def session(phone):
    return phone.of("session.updated")[-1]["session"]


def errors(phone):
    return [event["error"]["code"] for event in phone.of("error")]


def audio_bytes(phone):
    return sum(len(base64.b64decode(event["delta"])) for event in phone.of("output_audio.delta"))


async def ask(phone, text, **response):
    count = len(phone.of("response.done")) + 1
    await phone.type(text)
    await phone.send("response.create", response=response)
    return (await phone.until("response.done", count))["response"]


async def wait_after(phone, text):
    await phone.say(text)
    ended = phone.now
    return (await phone.until("committed"))["at"] - ended


# Turns


async def test_a_spoken_turn_has_the_protocols_order_and_ids():
    async with calling() as phone:
        await phone.wait(1)
        await phone.say("Hello there.")
        response = (await phone.until("response.done"))["response"]
        assert [kind for kind in phone.kinds if "transcription" not in kind and not kind.endswith("delta")] == [
            "session.created",
            *(f"input_audio_buffer.{stage}" for stage in ("speech_started", "speech_stopped", "committed")),
            "conversation.item.added",
            "conversation.item.done",
            "response.created",
            "response.output_item.added",
            "conversation.item.added",
            "response.content_part.added",
            "response.output_audio.done",
            "response.output_audio_transcript.done",
            "response.content_part.done",
            "conversation.item.done",
            "response.output_item.done",
            "response.done",
        ]
        playing = phone.kinds[phone.kinds.index("response.content_part.added") + 1 : -6]
        assert playing == [kind for kind in phone.kinds if re.fullmatch(r"response\..*\.delta", kind)]
        question, answer = (event["item"]["id"] for event in phone.of("conversation.item.added"))
        assert {event["item_id"] for event in phone.events if "input_audio" in event["type"]} == {question}
        assert {(e["response_id"], e["item_id"]) for e in phone.of("audio.delta")} == {(response["id"], answer)}
        assert [event["previous_item_id"] for event in phone.of("conversation.item.added")] == [None, question]
        assert "".join(event["delta"] for event in phone.of("transcript.delta")) == "You said Hello there."
        assert phone.of("speech_started")[0]["audio_start_ms"] == pytest.approx(700, abs=80)
        assert 1450 <= phone.of("speech_stopped")[0]["audio_end_ms"] < 2000
        assert len({event["event_id"] for event in phone.events}) == len(phone.events)


async def test_a_typed_turn_is_answered_only_when_asked():
    async with calling() as phone:
        await phone.type("Hi.")
        await phone.wait(2)
        assert not phone.of("response.created")
        await phone.send("response.create")
        await phone.send("response.create")
        await phone.until("response.done")
        assert phone.conversation == [("user", "Hi."), ("assistant", "You said Hi.")]
        assert errors(phone) == ["conversation_already_has_active_response"]


async def test_text_only_output_never_uses_the_voice():
    async with calling() as phone:
        await phone.update(output_modalities=["text"])
        await phone.say("Hello.")
        response = (await phone.until("response.done"))["response"]
        text = "".join(event["delta"] for event in phone.of("output_text.delta"))
        assert text.strip() == "You said Hello."
        assert response["output"][0]["content"] == [{"type": "output_text", "text": text}]
        assert not phone.engines.tts.pieces and not [kind for kind in phone.kinds if "output_audio" in kind]


async def test_a_manual_commit_takes_what_followed_the_clear_and_its_reply_is_unpaced():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: LONG
        await phone.detect_turns(None)
        await phone.say("Forget this.")
        await phone.send("input_audio_buffer.clear")
        await phone.send("input_audio_buffer.commit")
        await phone.say("Keep that.")
        await phone.wait(3)
        await phone.send("input_audio_buffer.commit")
        await phone.wait(2)
        assert errors(phone) == ["input_audio_buffer_commit_empty"]
        assert phone.of("cleared") and not phone.of("speech_started") and not phone.of("response.created")
        await phone.send("response.create")
        assert (await phone.until("response.done"))["at"] - phone.of("response.created")[0]["at"] < 1
        assert audio_bytes(phone) / 2 / RATE == pytest.approx(12 * AGENT_WORD_S, abs=0.02)
        assert phone.conversation == [("user", "Keep that."), ("assistant", LONG)]


@pytest.mark.parametrize("name", ["audio/pcmu", "audio/pcma"])
async def test_g711_is_heard_and_spoken(name):
    async with calling() as phone:
        phone.engines.tts.sound = lambda _: 0.3 * np.sin(2 * np.pi * 500 * np.arange(6615) / 22050)
        await phone.use_format(name)
        await phone.say("Hello.")
        await phone.until("response.done")
        assert phone.conversation == [("user", "Hello."), ("assistant", "You said Hello.")]
        assert audio_bytes(phone) == pytest.approx(3 * AGENT_WORD_S * 8000, abs=160)
        played = join(phone.played)
        assert np.abs(np.fft.rfft(played)).argmax() * 8000 / len(played) == pytest.approx(500, abs=2)
        assert played.max() == pytest.approx(0.3, abs=0.03)


async def test_appends_may_end_in_the_middle_of_a_sample():
    async with calling() as phone:
        data = phone.codec.encode(Audio(phone.engines.asr.speech("Odd bytes."), RATE))
        for start, end in itertools.pairwise([0, 0, 1, *range(1002, len(data), 1001), None]):
            await phone.send("input_audio_buffer.append", audio=base64.b64encode(data[start:end]).decode())
        assert (await phone.until("transcription.completed"))["transcript"] == "Odd bytes."


@pytest.mark.parametrize("by_hand", [False, True], ids=["detected", "committed"])
async def test_a_minute_appended_at_once_is_transcribed_whole(by_hand):
    sentences = [" ".join(f"w{(8 * row + column) % 101}" for column in range(8)) + " end." for row in range(20)]
    async with calling() as phone:
        if by_hand:
            await phone.detect_turns(None)
        await phone.append(join(np.pad(phone.engines.asr.speech(text), (0, 3 * RATE // 4)) for text in sentences))
        if by_hand:
            await phone.send("input_audio_buffer.commit")
        await asyncio.sleep(30)
        assert " ".join(text for role, text in phone.conversation if role == "user") == " ".join(sentences)


async def test_partial_transcripts_come_while_the_user_speaks_and_add_up():
    async with calling() as phone:
        await phone.say(LONG)
        assert len(phone.of("transcription.delta")) >= 3
        assert (await phone.until("transcription.completed"))["transcript"] == LONG
        assert "".join(event["delta"] for event in phone.of("transcription.delta")) == LONG


async def test_with_transcription_off_the_turn_is_still_answered():
    async with calling() as phone:
        await phone.update(audio={"input": {"transcription": None}})
        await phone.say("Hello.")
        await phone.until("response.done")
        assert phone.conversation[-1] == ("assistant", "You said Hello.")
        assert not [kind for kind in phone.kinds if "transcription" in kind]


@pytest.mark.parametrize("silence_ms", [200, 1500, 4000])
async def test_server_vad_waits_for_the_silence_that_was_asked_for(silence_ms):
    async with calling() as phone:
        await phone.detect_turns({"type": "server_vad", "silence_duration_ms": silence_ms})
        assert await wait_after(phone, "Hello.") == pytest.approx(silence_ms / 1000, abs=0.1)


async def test_more_eagerness_means_a_shorter_wait():
    waits = []
    for eagerness in ("high", "medium", "low"):
        async with calling() as phone:
            await phone.detect_turns({"type": "semantic_vad", "eagerness": eagerness})
            waits.append(await wait_after(phone, "I would like"))
    assert np.diff(waits).min() > 0.2


async def test_without_create_response_a_turn_is_only_committed():
    async with calling() as phone:
        await phone.detect_turns({"type": "semantic_vad", "create_response": False})
        await phone.say("Hello.")
        await phone.wait(4)
        assert phone.conversation == [("user", "Hello.")] and not phone.of("response.created")


async def test_without_interrupt_response_the_reply_plays_out_and_the_turn_waits():
    async with calling() as phone:
        phone.engines.llm.answer = lambda text: LONG if text == "Count." else "Fine."
        await phone.detect_turns({"type": "semantic_vad", "interrupt_response": False})
        await phone.say("Count.")
        await phone.wait(2)
        await phone.say("Stop.")
        await phone.until("response.done", 2)
        assert phone.outcomes == ["completed", "completed"]
        assert {"Count.", LONG, "Stop.", "Fine."} == {text for _, text in phone.conversation}


async def test_the_idle_timeout_counts_from_the_end_of_playback_and_fires_once():
    async with calling() as phone:
        await phone.detect_turns({"type": "server_vad", "idle_timeout_ms": 5000})
        await phone.say("Hello.")
        ended = (await phone.until("response.done"))["at"]
        await phone.wait(14)
        assert [event["at"] - ended for event in phone.of("timeout_triggered")] == pytest.approx([5], abs=0.1)
        assert phone.conversation[-1] == ("assistant", "Are you still there?")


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


def stock(voice, transcriber, turn_detection, **rest):
    pcm = {"type": "audio/pcm", "rate": 24000}
    heard = {"format": pcm, "transcription": {"model": transcriber}, "turn_detection": turn_detection}
    sound = {"input": heard | {"noise_reduction": {"type": "near_field"}}, "output": {"format": pcm, "voice": voice}}
    return update(model="gpt-realtime", output_modalities=["audio"], audio=sound, **rest)


STOCK_UPDATES = [
    stock("ash", "gpt-live-transcribe", {"type": "semantic_vad", "interrupt_response": True}, tools=[], tracing="auto"),
    stock("marin", "gpt-4o-mini-transcribe", {"type": "semantic_vad", "eagerness": "medium"}, tool_choice="auto"),
    stock({"id": "voice_1"}, "whisper-1", {"type": "server_vad"}, max_output_tokens="inf", truncation="auto"),
    update(audio={"input": {"format": {"rate": 24000}, "transcription": {"language": "en"}}}, include=None),
]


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
        assert session(phone) == echo and echo["model"] == "test"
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


# Malformed events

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
    "out of band": ({"type": "response.create", "response": {"conversation": "none"}}, "response.conversation"),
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
]
ODD_VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 10**400, "", "\ud800", "root"]) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "id"]), inner),
    max_leaves=3,
)


@st.composite
def mutated(draw, value):
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 9)) == 9:
        return draw(ODD_VALUES)
    value = copy.copy(value)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value[key] = draw(mutated(value[key]))
    return value


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WELL_FORMED).flatmap(lambda event: mutated(event) | st.just(event)), max_size=8))
async def test_no_run_of_mutated_events_ends_the_call(events):
    async with calling() as phone:
        for event in events:
            await phone.connection.receive(json.dumps(event))
        await phone.detect_turns(None)
        await phone.send("response.cancel")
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
        phone.engines.asr.error = RuntimeError("broken")
        await phone.say("Lost.")
        await phone.until("transcription.failed")
    assert len(set(phone.kinds)) == 28 and not phone.invalid
    source = "".join(path.read_text() for path in Path(realtime.__file__).parent.glob("*.py"))
    assert set(re.findall(r'\.send\(\s*"(?!antiphon)([\w.]+)"', source)) <= set(phone.kinds)
