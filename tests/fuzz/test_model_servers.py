"""Whatever a model sends gives parts that a client can be sent, or an `EngineError`. No socket is opened."""

import contextlib
import dataclasses
import json
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pydantic_core
import pytest
from hypothesis import strategies as st

from antiphon.audio import Audio
from antiphon.dialogue.text import split_words
from antiphon.engines.e2e.moshi import ogg_opus
from antiphon.engines.e2e.realtime.dialect import Dialect
from antiphon.engines.e2e.realtime.link import RealtimeLink
from antiphon.engines.kind import Machine, Site
from antiphon.engines.llm import Message
from antiphon.engines.llm.openai.completion import Completion
from antiphon.engines.llm.openai.unspoken import Unspoken
from antiphon.engines.llm.stepwise import notes
from antiphon.engines.openai_api import Api
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError
from tests import scripted
from tests.fuzz.spoiling import fuzz, garbled, garbled_text, one_spoilt, spoilt_json

CHUNKS = [
    {"choices": [{"delta": {"content": "<think>a</think> Hi"}}]},
    {"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "f", "arguments": "{"}}]}}]},
    {"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": "}"}}]}, "finish_reason": "stop"}]},
    {"usage": {"prompt_tokens": 5, "completion_tokens": 2}},
]
CALL = {"type": "function_call", "name": "f", "arguments": "{}", "call_id": "c"}
EVENTS = [
    {"type": "input_audio_buffer.speech_started"},
    {"type": "input_audio_buffer.committed", "item_id": "u"},
    {"type": "conversation.item.input_audio_transcription.completed", "item_id": "u", "transcript": "Hi"},
    {"type": "response.created", "response": {"id": "r"}},
    {"type": "response.output_audio.delta", "item_id": "a", "delta": "AAAAAAAA"},
    {"type": "response.output_audio_transcript.delta", "delta": "Yes"},
    {"type": "response.output_item.done", "item": CALL},
    {"type": "response.done", "response": {"id": "r", "status": "failed", "usage": {"input_tokens": 3}}},
    {"type": "error", "error": {"code": "busy", "event_id": "antiphon_response_1"}},
]
READINGS = [
    "Dr. Lee paid $3.5 million, or £2bn, on Jan. 3-4, 1999 at 9:05 p.m.",
    "1,250 km 12.5% -5°C 3/4 1 1/2 21st '90s 2024-03-09 25/12/1990 +1 415-555-0199 5-10 2*3",
    "## Plan\n1. **See** [it](https://a.invalid/b) | 你好。`x`",
]


def stream_of(texts):
    return "".join(f"data: {text}\n\n" for text in [*texts, "[DONE]"]).encode()


def sendable(part):
    return isinstance(part, Audio) or pydantic_core.to_json(dataclasses.asdict(part))


@fuzz(60, one_spoilt(CHUNKS).map(stream_of) | garbled(stream_of(map(json.dumps, CHUNKS))))
async def test_streamed_completions(body):
    answer = httpx2.Response(200, content=body, headers={"Content-Type": "text/event-stream"})
    spec = dataclasses.replace(scripted.spec("llm", "llm", None), source="http://model.invalid")
    async with contextlib.AsyncExitStack() as exits:
        with pytest.MonkeyPatch.context() as patch:
            transport = httpx2.MockTransport(lambda _: answer)
            patch.setattr(httpx2, "AsyncClient", lambda real=httpx2.AsyncClient, **_: real(transport=transport))
            completion = Completion(Api(Site(spec, Machine(Path()), Path(), None, exits)), {"messages": []}, 100)
        with contextlib.suppress(EngineError):
            while (part := await completion.next(Urgency.NOW)) is not None:
                assert part.encode() if isinstance(part, str) else sendable(part)


@fuzz(40, garbled_text("a<think>b</think>c<tool_call>d</tool_call><thinking>"), st.integers(1, 9))
def test_what_is_left_unspoken_does_not_depend_on_the_chunks(text, size):
    whole, chunked = Unspoken(), Unspoken()
    kept = "".join(chunked.push(text[at : at + size]) for at in range(0, len(text), size))
    assert kept + chunked.flush() == whole.push(text) + whole.flush()


async def listen_to(texts):
    unread = list(texts)

    async def receive():
        if not unread:
            raise EngineError("closed")
        return unread.pop(0)

    with pytest.raises(EngineError):
        async for happening in RealtimeLink(SimpleNamespace(receive=receive), Dialect({}, None)).happenings():
            assert happening.encode() is not None if isinstance(happening, str) else sendable(happening)


@fuzz(80, one_spoilt(EVENTS))
async def test_a_realtime_models_events(texts):
    await listen_to(texts)


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        '{"type": "response.text.delta", "delta": "\\ud800"}',
        '{"type": "response.done", "response": {"id": "r", "usage": {"input_tokens": 1e999}}}',
    ],
    ids=["deep", "half a character", "endless usage"],
)
async def test_events_that_python_alone_takes_for_json(text):
    await listen_to([json.dumps(EVENTS[3]), text])


@fuzz(60, garbled(ogg_opus.Writer().push(Audio(scripted.Ears().speech("a", word_s=0.06), 24000))), st.integers(1, 500))
def test_ogg_opus(data, size):
    reader = ogg_opus.Reader()
    with contextlib.suppress(ValueError):  # as it says
        assert sum(reader.push(data[at : at + size]).seconds for at in range(0, len(data), size)) < 2


def test_a_few_bytes_of_opus_cannot_become_hours_of_audio():
    writer = ogg_opus.Writer()
    opening, page = writer.push(Audio.silence(0, 24000)), writer._page(bytes([0x1B, 2]))  # two empty frames of 60 ms
    assert ogg_opus.Reader().push(opening + page * 10).seconds > 1
    with pytest.raises(ValueError, match="too much"):
        ogg_opus.Reader().push(opening + page * 600)


@fuzz(150, garbled_text(*READINGS), st.sampled_from(["en", "en", "zh"]))
def test_any_text_is_split_into_words_that_can_be_said(text, language):
    words = split_words(text, language)
    assert all(word.spoken.strip() for word in words) and sum(len(word.spoken) for word in words) < 30 * len(text)


@fuzz(40, spoilt_json({"table_for": [2, {"at": "8"}], "note": "x"}) | st.just('"\\ud800"'))
def test_a_tools_result_becomes_text_that_a_tokenizer_takes(text):
    assert len(notes.result_of(Message("", "tool", text)).encode().decode()) <= notes.NOTE_LETTERS
