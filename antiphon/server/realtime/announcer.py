"""Says what happens in a call in the protocol's events, in the protocol's order."""

import base64
from collections.abc import Callable, Mapping
from typing import Any

from antiphon import timeline
from antiphon.dialogue import events
from antiphon.dialogue.history import History, Item, new_id
from antiphon.engines.kind import Spec
from antiphon.engines.llm import ToolCall
from antiphon.metrics.turn_figures import turn_figures
from antiphon.server.realtime.session import Session

Json = dict[str, Any]

_STATUS: dict[timeline.Ending, str] = {
    "completed": "completed",
    "turn_detected": "cancelled",
    "client_cancelled": "cancelled",
    "max_output_tokens": "incomplete",
    "failed": "failed",
}
_TRANSCRIPTION = "conversation.item.input_audio_transcription"


def describe_item(item: Item, *, in_progress: bool = False) -> Json:
    status = "in_progress" if in_progress else "completed" if item.complete else "incomplete"
    common = {"id": item.id, "object": "realtime.item", "status": status}
    if item.call and item.role == "tool":
        return common | {"type": "function_call_output", "call_id": item.call.id, "output": item.text}
    if item.call:
        arguments = "" if in_progress else item.call.arguments
        return common | {
            "type": "function_call",
            "call_id": item.call.id,
            "name": item.call.name,
            "arguments": arguments,
        }
    side = "output" if item.role == "assistant" else "input"
    part = (
        {"type": f"{side}_audio", "transcript": item.text}
        if item.spoken
        else {"type": f"{side}_text", "text": item.text}
    )
    return common | {"type": "message", "role": item.role, "content": [] if in_progress else [part]}


class Announcer:
    def __init__(self, session: Session, history: History, send: Callable[[Json], None], *, own_events: bool) -> None:
        self.session = session
        self._history, self._send, self._own_events = history, send, own_events
        self._session_id, self._conversation_id = new_id("sess"), new_id("conv")

    def send(self, kind: str, /, **fields: Any) -> None:
        self._send({"type": kind, "event_id": new_id("event"), **fields})

    def error(self, kind: str, code: str, message: str, param: str | None = None, event_id: str | None = None) -> None:
        self.send("error", error={"type": kind, "code": code, "message": message, "param": param, "event_id": event_id})

    def item_created(self, item: Item) -> None:
        for stage in ("added", "done"):
            self._item(stage, item)

    def announce_session(self, stage: str) -> None:
        self.send(f"session.{stage}", session=self.session.describe(self._session_id))

    def own(self, kind: str, /, **fields: Any) -> None:
        """Antiphon's own events. A stock client takes them for errors, so only a client that asks gets them."""
        if self._own_events:
            self.send(f"antiphon.{kind}", **fields)

    def loading(self, spec: Spec) -> None:
        self.own("engine.loading", stage=spec.stage, name=spec.name)

    def engines(self, names: Mapping[str, str]) -> None:
        self.own("engines", engines=names)

    def metrics(self, entry: timeline.Entry) -> None:
        if figures := turn_figures(entry):
            self.own(f"turn.{figures[0]}", **figures[1])

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.ResponseAudio(response, audio, _):
                delta = base64.b64encode(response.options.codec.encode(audio)).decode()
                self.send("response.output_audio.delta", **_place(response), delta=delta)
            case events.ResponseText(response, text):
                self.send(f"{_text_stream(response)}.delta", **_place(response), delta=text)
            case events.ResponseStarted(response):
                self.send("response.created", response=self._describe(response, "in_progress", output=[]))
            case events.MessageOpened(response):
                self._open(response, response.item)
                self.send("response.content_part.added", **_place(response), part=_part(response))
            case events.ToolCalled(response, item) if item.call:
                self._tool_called(response, item, item.call)
            case events.EngineFailed(error):
                self.error("server_error", "engine_failed", error)
            case events.ResponseEnded():
                self._response_ended(event)
            case events.SpeechStarted(item_id, at):
                self.send("input_audio_buffer.speech_started", item_id=item_id, audio_start_ms=_ms(at))
            case events.SpeechStopped(item_id, at):
                self.send("input_audio_buffer.speech_stopped", item_id=item_id, audio_end_ms=_ms(at))
            case events.TurnCommitted(item):
                self.send("input_audio_buffer.committed", item_id=item.id, previous_item_id=self._history.before(item))
                self.item_created(item)
            case events.ItemRemoved(item_id):
                self.send("conversation.item.deleted", item_id=item_id)
            case events.SilenceTimedOut(item, start, end):
                span = {"audio_start_ms": _ms(start), "audio_end_ms": _ms(end)}
                self.send("input_audio_buffer.timeout_triggered", item_id=item.id, **span)
                self(events.TurnCommitted(item))
            case events.WordsHeard(item_id, text):
                self._transcription("delta", item_id, delta=text)
            case events.Transcribed(item, None):
                usage = {"type": "duration", "seconds": round(item.seconds, 2)}
                self._transcription("completed", item.id, transcript=item.text, usage=usage)
            case events.Transcribed(item, error):
                self._transcription("failed", item.id, error={"type": "server_error", "message": error})
                self(events.EngineFailed(str(error)))

    def _transcription(self, stage: str, item_id: str, **fields: Any) -> None:
        if self.session.audio.input.transcription:
            self.send(f"{_TRANSCRIPTION}.{stage}", item_id=item_id, content_index=0, **fields)

    def _item(self, stage: str, item: Item, *, in_progress: bool = False) -> None:
        described = describe_item(item, in_progress=in_progress)
        self.send(f"conversation.item.{stage}", item=described, previous_item_id=self._history.before(item))

    def _open(self, response: events.Response, item: Item) -> None:
        self.send("response.output_item.added", **_slot(response, item), item=describe_item(item, in_progress=True))
        if not response.aside:
            self._item("added", item, in_progress=True)

    def _close(self, response: events.Response, item: Item) -> None:
        if not response.aside:
            self._item("done", item)
        self.send("response.output_item.done", **_slot(response, item), item=describe_item(item))

    def _tool_called(self, response: events.Response, item: Item, call: ToolCall) -> None:
        """Whole and at once: some clients run a call whatever its status, so none is ever streamed."""
        if item.private:
            self.own("tool.called", name=call.name)
            return
        place = _slot(response, item) | {"item_id": item.id, "call_id": call.id}
        self._open(response, item)
        self.send("response.function_call_arguments.delta", **place, delta=call.arguments)
        self.send("response.function_call_arguments.done", **place, name=call.name, arguments=call.arguments)
        self._close(response, item)

    def _message_ended(self, response: events.Response, unheard: str) -> None:
        place = _place(response)
        if response.options.spoken:
            self.send("response.output_audio.done", **place)
        self.send(f"{_text_stream(response)}.done", **place, **{_text_field(response): response.item.text})
        self.send("response.content_part.done", **place, part=_part(response))
        self._close(response, response.item)
        if unheard:
            self.own("reply.unheard", item_id=response.item.id, text=unheard)

    def _response_ended(self, event: events.ResponseEnded) -> None:
        response, status = event.response, _STATUS[event.outcome]
        if response.item in response.outputs:
            self._message_ended(response, event.unheard)
        output = list(map(describe_item, response.outputs))
        details: Json | None = None if status == "completed" else {"type": status, "reason": event.outcome}
        if event.error:
            details = {"type": status, "error": {"type": "server_error", "code": "engine_failed"}}
        read, written = event.usage.input_tokens, event.usage.output_tokens
        usage = {
            "total_tokens": read + written,
            "input_tokens": read,
            "output_tokens": written,
            "input_token_details": {"text_tokens": read, "audio_tokens": 0, "cached_tokens": 0},
            "output_token_details": {"text_tokens": written, "audio_tokens": 0},
        }
        self.send(
            "response.done",
            response=self._describe(response, status, output=output, status_details=details, usage=usage),
        )
        if event.error:
            self.error("server_error", "engine_failed", event.error)

    def _describe(self, response: events.Response, status: str, **fields: Any) -> Json:
        return {
            "id": response.id,
            "object": "realtime.response",
            "status": status,
            "conversation_id": None if response.aside else self._conversation_id,
            "output_modalities": ["audio" if response.options.spoken else "text"],
            "max_output_tokens": response.options.max_tokens or "inf",
            "metadata": response.metadata,
            **fields,
        }


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


def _slot(response: events.Response, item: Item) -> Json:
    return {"response_id": response.id, "output_index": response.outputs.index(item)}


def _place(response: events.Response) -> Json:
    return _slot(response, response.item) | {"item_id": response.item.id, "content_index": 0}


def _text_stream(response: events.Response) -> str:
    return "response.output_audio_transcript" if response.options.spoken else "response.output_text"


def _text_field(response: events.Response) -> str:
    return "transcript" if response.options.spoken else "text"


def _part(response: events.Response) -> Json:
    return {"type": "audio" if response.options.spoken else "text", _text_field(response): response.item.text}
