"""One client's requests, checked and carried out on its call. A bad one gets an error, and the call goes on."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from antiphon import timeline
from antiphon.audio import Audio
from antiphon.audio.codecs import Decoder
from antiphon.dialogue import events
from antiphon.dialogue.call import Call
from antiphon.dialogue.chronicle import Chronicle
from antiphon.dialogue.history import History, new_id
from antiphon.dialogue.options import Options
from antiphon.dialogue.program import Program, Telephone
from antiphon.engines.e2e import DuplexModel
from antiphon.engines.pool import Lease, Pool
from antiphon.errors import EngineError, ModelError
from antiphon.server.realtime import requests
from antiphon.server.realtime.announcer import Announcer, Json
from antiphon.server.realtime.commentary import Commentary
from antiphon.server.realtime.items import Items
from antiphon.server.realtime.lifetime import Lifetime
from antiphon.server.realtime.output_buffer import OutputBuffer
from antiphon.server.realtime.reading import PIECE, decode_audio, decode_base64, parse
from antiphon.server.realtime.refusal import Refusal, explain
from antiphon.server.realtime.session import Session
from antiphon.server.realtime.share import Share

MIN_COMMIT_S = 0.085  # the protocol's 100 ms, less what the resampler and a part-filled hop hold back
MAX_BUFFER_S = 3600
MAX_EVENT_ID = 512


@dataclass(frozen=True)
class Terms:
    """What was settled when the call was admitted."""

    defaults: Options
    session: Session
    pool: Pool
    lease: Lease  # of the session's engines; the connection releases it
    write: timeline.Reader
    tape: timeline.Tape
    on_bad_request: Callable[[], None]
    own_events: bool = False  # a stock client takes Antiphon's own events for errors
    opening: timeline.Opening | None = None  # for a client that wants its whole timeline
    program: Program = field(default_factory=Program)
    call_id: str = field(default_factory=lambda: new_id("call"))
    details: Mapping[str, str] = field(default_factory=dict)
    number: str = ""  # the caller's, from a telephone transport
    telephone: Telephone | None = None
    longest_s: float = math.inf
    idle_s: float = math.inf
    has_company: Callable[[], bool] = lambda: False  # of other calls


class Connection:
    def __init__(self, terms: Terms, send: Callable[[Json], None], output_rate: int | None = None) -> None:
        """With `output_rate`, the transport takes the audio from `output` at its own pace, and no event holds any."""
        self.hung_up = asyncio.Event()  # by the agent, or at a limit
        self._terms, self._defaults, self._lease, self._session = terms, terms.defaults, terms.lease, terms.session
        history = History()
        self._announcer = Announcer(self._session, history, send, own_events=terms.own_events)
        self._decoder = Decoder(self._session.audio.input.codec)
        self._announcer.announce_session("created")
        self._announcer.engines(self._lease.order.names)
        self._yielded: str | None = None  # the latest response, if it gave way to the user
        self._left: list[Lease] = []  # switched from, and perhaps still making a response
        self.output = OutputBuffer(output_rate, self._announcer) if output_rate else None
        self._commentary = Commentary(terms.opening, self._announcer) if terms.opening else None
        self._share = Share(terms.has_company)
        idle_s = math.inf if output_rate else terms.idle_s  # a line with audio of its own knows when it is dead
        self.lifetime = Lifetime(self._announcer, self.hung_up.set, terms.longest_s, idle_s)
        self._chronicle = Chronicle(self._on_entry, terms.tape)
        self.call = Call(
            self._lease.engines,
            self._session.options(terms.defaults),
            terms.program,
            history,
            self._chronicle,
            self._on_event,
            call_id=terms.call_id,
            details=terms.details,
            number=terms.number,
            telephone=terms.telephone,
        )
        self._items = Items(self.call, self._announcer, self._share)

    async def receive(self, message: str | bytes) -> None:
        if self.lifetime.ending:
            return
        fields: Json = {}
        began, audio_s = time.thread_time(), 0.0
        try:
            fields = await parse(message)
            if isinstance(request := requests.REQUEST.validate_python(fields), requests.Append):
                audio_s = await self._append(request.audio)
            else:
                await self._handle(request)
        except (ValidationError, Refusal) as error:
            refusal = error if isinstance(error, Refusal) else explain(error, fields.get("type"))
            self._announcer.error("invalid_request_error", refusal.code, str(refusal), refusal.param, _id_of(fields))
            self._terms.on_bad_request()
        except (EngineError, ModelError) as error:
            self._announcer.error("server_error", "engine_failed", str(error), event_id=_id_of(fields))
        self.lifetime.count_event(audio_s)
        await self._share.computed(time.thread_time() - began)

    async def hear(self, audio: Audio) -> None:
        """From a transport that has a line of its own for audio."""
        if self.call.driver.buffered_s > MAX_BUFFER_S:  # such a client sends all the time, and clears when it needs to
            self.call.driver.clear()
        await self._hear(audio)

    async def _hear(self, audio: Audio) -> None:
        self.lifetime.active()
        await self.call.driver.hear(audio)
        await self._share.heard(audio.seconds)

    async def _append(self, encoded: str) -> float:
        """Returns the audio's seconds."""
        data, codec = await decode_base64(encoded), self._decoder.codec
        if self.call.driver.buffered_s > MAX_BUFFER_S:
            raise Refusal("input_audio_buffer_full", "The buffer holds an hour of audio; commit or clear it.")
        if len(encoded) <= PIECE:
            await self._hear(self._decoder.push(data))
        else:
            async for audio in decode_audio(data, self._decoder):
                await self._hear(audio)
        return len(data) / codec.sample_bytes / codec.rate

    def too_long_to_send(self) -> None:
        self._announcer.error("server_error", "event_too_long", "An event was longer than this transport carries.")

    def close(self) -> asyncio.Task[None]:
        """To be called once. The task ends when the program's tools and hooks have."""
        self.lifetime.close()
        for lease in (self._lease, *self._left):
            lease.release()
        return self.call.close()

    def _release_left(self) -> None:
        while self._left and not (self.call.driver.response or self.call.out_of_band.busy):
            self._left.pop().release()

    def _on_entry(self, entry: timeline.Entry) -> None:
        self._terms.write(entry)
        self._share.note(entry)
        self._announcer.metrics(entry)
        if self._commentary:
            self._commentary(entry)

    def _on_event(self, event: events.Event) -> None:
        self._items.notice(event)
        if not (self.output and isinstance(event, events.ResponseAudio)):
            self._announcer(event)
        if self.output:
            self.output.notice(event)
        match event:
            case events.ResponseEnded(response, outcome):
                self._yielded = response.id if outcome == "turn_detected" else None
                self._release_left()
            case events.Hushed() if self.output:
                self._clear_output()
            case events.HungUp():
                self.hung_up.set()

    async def _handle(self, request: requests.Request) -> None:
        if isinstance(request, requests.Commit | requests.CreateResponse):
            await self._share.ask()
        driver = self.call.driver
        match request:
            case requests.UpdateSession():
                await self._update_session(request.session)
            case requests.Commit():
                if driver.buffered_s < MIN_COMMIT_S:
                    raise Refusal("input_audio_buffer_commit_empty", "The buffer holds less than 100 ms of audio.")
                driver.commit()
            case requests.Clear():
                driver.clear()
                self._announcer.send("input_audio_buffer.cleared")
            case requests.ClearOutput():
                self._clear_output()
            case requests.CreateItem():
                await self._items.create(request)
            case requests.RetrieveItem():
                self._items.retrieve(request.item_id)
            case requests.DeleteItem():
                self._items.delete(request.item_id)
            case requests.TruncateItem():
                self._items.truncate(request)
            case requests.CreateResponse():
                await self._create_response(request.response or requests.ResponseRequest())
            case requests.CancelResponse():
                self._cancel(request.response_id)

    async def _update_session(self, changes: Json) -> None:
        """Later requests wait for any engine that it names, so that they are served by that engine."""
        session = self._changed(changes)
        pool = self._terms.pool
        if (order := pool.menu.order(session.wishes(self._defaults))) != self._lease.order:
            old, self._lease = self._lease, await pool.lease(order, self._announcer.loading)
            self._left.append(old)
            self.call.use(self._lease.engines)
            self._release_left()
            self._chronicle.switched(order.names)
            self._announcer.engines(order.names)
        self._session = self._announcer.session = session
        if session.audio.input.codec != self._decoder.codec:
            self._decoder = Decoder(session.audio.input.codec)
        self._announcer.announce_session("updated")
        self.call.configure(session.options(self._defaults))

    def _changed(self, changes: Json) -> Session:
        session = self._session.updated(changes)
        if taken := [tool.name for tool in session.tools if tool.name in self._terms.program.tools]:
            raise Refusal("invalid_value", f"The server has a tool of its own named {taken[0]}.", "tools")
        return session

    async def _create_response(self, request: requests.ResponseRequest) -> None:
        overrides = request.model_dump(exclude={"metadata", "conversation", "input"})  # checked as a session
        options = self._changed(overrides).reply_options(self._defaults)
        context = None if request.input is None else await self._items.context(request.input)
        options = replace(options, context=context, out_of_band=request.conversation == "none")
        model, driver = self.call.engines.llm, self.call.driver
        if self._session.type == "transcription":
            raise Refusal("invalid_event", "A transcription session makes no responses.")
        if isinstance(model, DuplexModel) and (options.out_of_band or context is not None or not model.steerable):
            raise Refusal("unsupported_by_model", "This end-to-end model cannot be asked for such a response.")
        if options.out_of_band and self.call.out_of_band.full:
            raise Refusal("too_many_responses", "Too many out-of-band responses are in progress.")
        if not options.out_of_band and not driver.can_respond:
            raise Refusal("conversation_already_has_active_response", "A response is already in progress.")
        self.call.respond(options, request.metadata)

    def _clear_output(self) -> None:
        if self.output is None:
            raise Refusal("invalid_event", "On a WebSocket the client does the playing; truncate the item instead.")
        driver = self.call.driver
        if driver.response and driver.response.options.spoken:
            driver.cancel()
        for response in self.output.clear():
            driver.playback_stopped(response.item)

    def _cancel(self, response_id: str | None) -> None:
        driver = self.call.driver
        if response_id and self.call.out_of_band.cancel(response_id):
            return
        response = driver.response
        if (response or driver.responding) and response_id in (None, response and response.id):
            driver.cancel()
        # LiveKit cancels on `speech_started`, at times twice, before it reads the `response.done` behind it.
        elif not (self._yielded and response_id in (None, self._yielded)):
            raise Refusal("response_cancel_not_active", "Cancellation failed: no active response found.")


def _id_of(fields: Json) -> str | None:
    given = fields.get("event_id")
    return given[:MAX_EVENT_ID] if isinstance(given, str) else None
