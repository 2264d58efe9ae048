"""One client's requests, checked and carried out on its call. A bad one gets an error, and the call goes on."""

import base64
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import pydantic_core
from pydantic import ValidationError

from antiphon import timeline
from antiphon.audio.codecs import Decoder
from antiphon.dialogue import events
from antiphon.dialogue.call import Call
from antiphon.dialogue.chronicle import Chronicle
from antiphon.dialogue.history import History, Item, new_id
from antiphon.dialogue.options import Options
from antiphon.engines import Engines
from antiphon.server.realtime import requests
from antiphon.server.realtime.announcer import Announcer, Json, describe_item
from antiphon.server.realtime.session import Session

MIN_COMMIT_S = 0.085  # the protocol's 100 ms, less what the resampler and a part-filled hop hold back
MAX_BUFFER_S = 3600


class Refusal(Exception):
    def __init__(self, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code, self.param = code, param


@dataclass(frozen=True)
class Terms:
    """What was settled when the call was admitted."""

    defaults: Options
    model: str
    sends_metrics: bool
    write: timeline.Reader
    tape: timeline.Tape
    on_bad_request: Callable[[], None]


class Connection:
    def __init__(self, engines: Engines, terms: Terms, send: Callable[[Json], None]) -> None:
        self._terms, self._defaults = terms, terms.defaults
        self._identity = {"id": new_id("sess"), "object": "realtime.session", "model": terms.model}
        self._session, self._history = Session.initial(terms.defaults), History()
        self._announcer = Announcer(self._session, self._history, send)
        self._decoder = Decoder(self._session.audio.input.codec)
        self._withdrawn: deque[str] = deque(maxlen=16)  # a client may act on an item before it hears that it has gone
        self._send_session("session.created")
        chronicle = Chronicle(self._on_entry, terms.tape)
        self._call = Call(engines, self._session.options(terms.defaults), self._history, self._on_event, chronicle)

    async def receive(self, message: str | bytes) -> None:
        fields: Json = {}
        try:
            fields = _parse(message)
            await self._handle(requests.REQUEST.validate_python(fields))
        except (ValidationError, Refusal) as error:
            refusal = error if isinstance(error, Refusal) else _explain(error, fields.get("type"))
            event_id = fields["event_id"] if isinstance(fields.get("event_id"), str) else None
            self._announcer.error("invalid_request_error", refusal.code, str(refusal), refusal.param, event_id)
            self._terms.on_bad_request()

    def close(self) -> None:
        self._call.close()

    def _on_entry(self, entry: timeline.Entry) -> None:
        self._terms.write(entry)
        if self._terms.sends_metrics:
            self._announcer.metrics(entry)

    def _on_event(self, event: events.Event) -> None:
        if isinstance(event, events.ItemRemoved):
            self._withdrawn.append(event.item_id)
        elif isinstance(event, events.ResponseStarted) and event.response.aside:
            self._withdrawn.append(event.response.item.id)
        self._announcer(event)

    async def _handle(self, request: requests.Request) -> None:
        match request:
            case requests.Append():
                await self._append(request.audio)
            case requests.UpdateSession():
                self._update_session(request.session)
            case requests.Commit():
                if self._call.buffered_s < MIN_COMMIT_S:
                    raise Refusal("input_audio_buffer_commit_empty", "The buffer holds less than 100 ms of audio.")
                self._call.commit()
            case requests.Clear():
                self._call.clear()
                self._announcer.send("input_audio_buffer.cleared")
            case requests.CreateItem():
                self._create_item(request)
            case requests.RetrieveItem():
                self._retrieve_item(request.item_id)
            case requests.DeleteItem():
                self._delete_item(request.item_id)
            case requests.TruncateItem():
                self._truncate(request)
            case requests.CreateResponse():
                self._create_response(request.response or requests.ResponseRequest())
            case requests.CancelResponse():
                self._cancel(request.response_id)

    async def _append(self, encoded: str) -> None:
        try:
            data = base64.b64decode(encoded, validate=True)
        except ValueError:
            raise Refusal("invalid_value", "audio is not base64.", "audio") from None
        if self._call.buffered_s > MAX_BUFFER_S:
            raise Refusal("input_audio_buffer_full", "The buffer holds an hour of audio; commit or clear it.")
        await self._call.hear(self._decoder.push(data))

    def _update_session(self, changes: Json) -> None:
        self._session = self._announcer.session = self._session.updated(changes)
        if self._session.audio.input.codec != self._decoder.codec:
            self._decoder = Decoder(self._session.audio.input.codec)
        self._send_session("session.updated")
        self._call.configure(self._session.options(self._defaults))

    def _send_session(self, kind: str) -> None:
        self._announcer.send(kind, session=self._identity | self._session.model_dump() | {"tools": []})

    def _create_item(self, request: requests.CreateItem) -> None:
        message, place = request.item, None
        if message.id and self._history.find(message.id):
            raise Refusal("item_create_duplicate_item_id", "An item with this id already exists.", "item.id")
        if request.previous_item_id == "root":
            place = 0
        elif request.previous_item_id:
            previous = self._find(request.previous_item_id, "item_create_invalid_previous_item_id")
            place = self._history.items.index(previous) + 1
        item = Item(message.role, " ".join(part.text for part in message.content), id=message.id or new_id("item"))
        self._history.add(item, place)
        if item.id in self._withdrawn:
            self._withdrawn.remove(item.id)
        self._announcer.item_created(item)

    def _retrieve_item(self, item_id: str) -> None:
        if item_id in self._withdrawn:
            item = Item("assistant", spoken=True, id=item_id, complete=False)
        else:
            item = self._find(item_id, "item_retrieve_invalid_item_id")
        self._announcer.send("conversation.item.retrieved", item=describe_item(item))

    def _delete_item(self, item_id: str) -> None:
        if item_id not in self._withdrawn:
            item = self._find(item_id, "item_delete_invalid_item_id")
            self._stop_playing(item)
            self._history.remove(item)
        self._announcer.send("conversation.item.deleted", item_id=item_id)

    def _truncate(self, request: requests.TruncateItem) -> None:
        end_ms = 0
        if request.item_id not in self._withdrawn:
            item = self._find(request.item_id, "item_truncate_invalid_item_id")
            if item.role != "assistant" or not item.spoken:
                raise Refusal("unsupported_content_type", "Only the assistant's audio can be truncated.", "item_id")
            self._stop_playing(item)
            item.keep_until(request.audio_end_ms / 1000)
            end_ms = round(item.seconds * 1000)
        self._announcer.send(
            "conversation.item.truncated", item_id=request.item_id, content_index=0, audio_end_ms=end_ms
        )

    def _stop_playing(self, item: Item) -> None:
        if self._call.response and self._call.response.item is item:
            self._call.cancel()
        self._call.playback_stopped(item)

    def _create_response(self, request: requests.ResponseRequest) -> None:
        session = self._session.updated(request.model_dump(exclude={"metadata"}))
        if self._call.responding:
            raise Refusal("conversation_already_has_active_response", "A response is already in progress.")
        self._call.respond(session.reply_options(self._defaults), request.metadata)

    def _cancel(self, response_id: str | None) -> None:
        response = self._call.response
        if not (response or self._call.responding) or (response_id and response_id != (response and response.id)):
            raise Refusal("response_cancel_not_active", "Cancellation failed: no active response found.")
        self._call.cancel()

    def _find(self, item_id: str, code: str) -> Item:
        if item := self._history.find(item_id):
            return item
        raise Refusal(code, f"There is no item with the id {item_id!r}.", "item_id")


def _parse(message: str | bytes) -> Json:
    try:
        fields = pydantic_core.from_json(message)  # it refuses deep nesting, where `json` runs out of stack
    except ValueError as error:
        raise Refusal("invalid_json", f"The message is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise Refusal("invalid_event", "An event must be a JSON object.")
    return fields


def _explain(error: ValidationError, kind: object) -> Refusal:
    problem = error.errors(include_input=False)[0]
    # An event's errors start with its type; the session's own have no prefix.
    root = "response" if kind == "response.create" else "session"
    path = (root, *problem["loc"]) if error.title == Session.__name__ else problem["loc"][1:]
    param = ".".join(map(str, path))[:200] or "type"
    code = "missing_required_parameter" if problem["type"] in ("missing", "union_tag_not_found") else "invalid_value"
    return Refusal(code, f"{param}: {problem['msg'][:600]}.", param)
