"""One call's session with a Realtime server."""

import base64
import json
import logging
import re
from collections import deque
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Any

import pydantic_core

from antiphon.audio import Audio, Resampler
from antiphon.audio.codecs import CODECS, Decoder
from antiphon.engines import e2e
from antiphon.engines.e2e.line import Line
from antiphon.engines.e2e.realtime.dialect import Dialect, Json
from antiphon.engines.llm import Message, Prompt, ToolCall, Usage
from antiphon.errors import EngineError

log = logging.getLogger(__name__)

_CODEC = CODECS["audio/pcm"]
_MIN_COMMIT_S = 0.11  # OpenAI refuses less than 100 ms
_REMEMBERED_REPLIES = 16
_ASKING = "antiphon_response"  # starts the id of each `response.create`, which a refusal names
_NOT_REALTIME = "the model's server sent something that is not a Realtime event"


async def next_event(line: Line) -> Json:
    try:
        event = pydantic_core.from_json(await line.receive())  # `json` would let half a surrogate pair through
    except ValueError as error:
        raise EngineError(_NOT_REALTIME) from error
    if not isinstance(event, dict) or not isinstance(event.get("type"), str):
        raise EngineError(_NOT_REALTIME)
    return event


def code_of(error: object) -> str:
    """An error's message may quote a key or an address, so only its code is passed on."""
    code = (error.get("code") or error.get("type")) if isinstance(error, dict) else None
    return code if isinstance(code, str) and re.fullmatch(r"[a-z_]{1,60}", code) else "no reason given"


@dataclass
class _Response:
    id: str
    cut: bool = False
    seconds: dict[str, float] = field(default_factory=dict)  # of the audio of each item, in order
    has_text: bool = False
    decoder: Decoder = field(default_factory=lambda: Decoder(_CODEC))


class RealtimeLink:
    def __init__(self, line: Line, dialect: Dialect) -> None:
        self._line, self._dialect = line, dialect
        self._resampler = Resampler(_CODEC.rate, _CODEC.rate)
        self._uncommitted_s = 0.0
        self._session: Json = {}
        self._transcribes, self._yields = dialect.transcribes, True
        self._speaking = False  # the user is, as the server sees it
        self._last_turn: str | None = None
        self._responses: deque[_Response] = deque(maxlen=_REMEMBERED_REPLIES)
        self._open: _Response | None = None
        self._waiting: Json | None = None  # a request for a response, until the open one is done
        self._asked = 0

    # To the server

    def hear(self, audio: Audio) -> None:
        if audio.rate != self._resampler.source_rate:
            self._resampler = Resampler(audio.rate, _CODEC.rate)
        self._uncommitted_s += audio.seconds
        if data := _CODEC.encode(self._resampler.push(audio)):
            self._send("input_audio_buffer.append", audio=base64.b64encode(data).decode())

    def configure(self, prompt: Prompt, *, detects_turns: bool, answers: bool = True, yields: bool = True) -> None:
        session = self._dialect.session(prompt, detects_turns=detects_turns, answers=answers, yields=yields)
        if session != self._session:
            self._session, self._yields = session, yields
            self._send("session.update", session=session)

    def tell(self, message: Message) -> None:
        self._send("conversation.item.create", item=self._dialect.item(message))

    def commit(self) -> None:
        if self._uncommitted_s < _MIN_COMMIT_S:
            self.hear(Audio.silence(_MIN_COMMIT_S, self._resampler.source_rate))
        self._speaking, self._uncommitted_s = False, 0
        self._send("input_audio_buffer.commit")

    def clear(self) -> None:
        self._speaking, self._uncommitted_s = False, 0
        self._send("input_audio_buffer.clear")

    def respond(self, prompt: Prompt) -> None:
        fields = self._dialect.reply(prompt).items()
        self._waiting = {name: value for name, value in fields if value != self._session.get(name)}
        self._ask_if_idle()

    def cut(self, reply: str, played_s: float) -> None:
        if (response := next((known for known in self._responses if known.id == reply), None)) is None:
            return
        if response is self._open and not response.cut and not (self._speaking and self._yields):
            self._send("response.cancel", response_id=reply)
        response.cut = True
        for item, seconds in response.seconds.items():
            if played_s < seconds:
                response.seconds[item] = played_s
                self._send(
                    "conversation.item.truncate", item_id=item, content_index=0, audio_end_ms=int(played_s * 1000)
                )
            played_s = max(0.0, played_s - seconds)

    def _ask_if_idle(self) -> None:
        if self._waiting is not None and self._open is None:
            self._asked += 1
            overrides, self._waiting = {"response": self._waiting} if self._waiting else {}, None
            self._send("response.create", event_id=f"{_ASKING}_{self._asked}", **overrides)

    def _send(self, kind: str, /, **fields: Any) -> None:
        self._line.send(json.dumps({"type": kind, **fields}))

    # From the server

    async def happenings(self) -> AsyncIterator[e2e.Happening]:
        while True:
            event = await next_event(self._line)
            try:
                happenings = list(self._read(event))
            except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
                raise EngineError(_NOT_REALTIME) from error
            for happening in happenings:
                yield happening

    def _read(self, event: Json) -> Iterator[e2e.Happening]:
        match event["type"]:
            case "input_audio_buffer.speech_started":
                self._speaking = True
                yield e2e.UserBegan()
            case "conversation.item.deleted" if self._speaking and event["item_id"] == self._last_turn:
                yield e2e.UserResumed()
            case "input_audio_buffer.speech_stopped" | "input_audio_buffer.committed" if self._speaking:
                self._speaking, self._last_turn = False, _text(event["item_id"])
                yield e2e.UserFinished(self._last_turn)
                if not self._transcribes:
                    yield e2e.UserSaid(self._last_turn, None)
            case "conversation.item.input_audio_transcription.completed":
                self._transcribes = True  # some do without saying so
                yield e2e.UserSaid(_text(event["item_id"]), _text(event["transcript"]).strip())
            case "conversation.item.input_audio_transcription.failed":
                yield e2e.UserSaid(_text(event["item_id"]), None)
            case "response.created":
                if self._open:
                    yield e2e.ReplyEnded()
                self._open = _Response(_text(event["response"]["id"]))
                self._responses.append(self._open)
                yield e2e.ReplyBegan(self._open.id)
            case "response.done" if self._open and event["response"]["id"] == self._open.id:
                self._open = None
                self._ask_if_idle()
                yield _ending(event["response"])
            case "error":
                yield from self._refused(event["error"])
            case _ if self._open and not self._open.cut and event.get("response_id") in (self._open.id, None):
                yield from _parts(event, self._open)

    def _refused(self, error: Json) -> Iterator[e2e.Happening]:
        """Most errors cost nothing: many servers lack `response.cancel` or `conversation.item.truncate`."""
        log.info("The end-to-end model reported an error: %s", code_of(error))
        if str(error.get("event_id")).startswith(_ASKING) and self._open is None:
            yield e2e.ReplyBegan("")
            yield e2e.ReplyEnded(error=f"the model refused to reply ({code_of(error)})")


def _parts(event: Json, response: _Response) -> Iterator[e2e.Happening]:
    match event["type"].replace("response.output_", "response."):  # GA put that before the beta's names
        case "response.audio.delta":
            audio, item = response.decoder.push(base64.b64decode(event["delta"])), _text(event["item_id"])
            response.seconds[item] = response.seconds.get(item, 0) + audio.seconds
            yield audio
        case "response.audio_transcript.delta" | "response.text.delta":
            response.has_text = True
            yield _text(event["delta"])
        case "response.audio_transcript.done" if not response.has_text:
            yield _text(event.get("transcript") or "")
        case "response.item.done" if event["item"]["type"] == "function_call":
            if event["item"].get("status") != "incomplete":
                yield ToolCall(*(_text(event["item"][name]) for name in ("name", "arguments", "call_id")))


def _ending(response: Json) -> e2e.ReplyEnded:
    status, details, used = response.get("status"), response.get("status_details") or {}, response.get("usage") or {}
    read, written = (int(used.get(name) or 0) for name in ("input_tokens", "output_tokens"))
    error = f"the model failed to reply ({code_of(details.get('error'))})" if status == "failed" else None
    usage = Usage(read, written, cut_short=details.get("reason") == "max_output_tokens")
    return e2e.ReplyEnded(status == "cancelled", error, usage)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("expected a string")
    return value
