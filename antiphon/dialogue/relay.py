"""Runs a call whose model takes turns by itself: passes the audio both ways, and keeps the record as for any call."""

import asyncio
from collections import deque
from dataclasses import dataclass, replace

from antiphon.audio import Audio, Samples, join
from antiphon.audio.hops import RATE
from antiphon.dialogue import events
from antiphon.dialogue.driver import Driver, Lasting, Request
from antiphon.dialogue.follower import MAX_UNTRANSCRIBED, Follower
from antiphon.dialogue.history import Item, messages_of
from antiphon.dialogue.options import Options
from antiphon.dialogue.speaking.captioned import CaptionedReply
from antiphon.dialogue.speaking.feed import Feed
from antiphon.dialogue.speaking.reply import Reply
from antiphon.dialogue.uplink import Uplink
from antiphon.engines import Engines, e2e
from antiphon.engines.asr import Transcript
from antiphon.engines.e2e import DuplexModel, Link
from antiphon.engines.llm import Message, ToolCall, Usage
from antiphon.errors import EngineError
from antiphon.timeline import Ending

MAX_UNPLAYED = 8
NOT_RUN = "The tool was not run, because the reply was cut short."


@dataclass(frozen=True)
class _Arrival:
    id: str  # the model's
    reply: Reply
    request: Request


class Relay(Driver):
    def __init__(self, model: DuplexModel, engines: Engines, options: Options, lasting: Lasting) -> None:
        super().__init__(engines, options, lasting)
        self._steerable = model.steerable
        self._uplink = Uplink(model, self._brief, self._on_happening, self._on_loss)
        self._follower = Follower(
            self._scribe, self._turns, self._mouth, self._chronicle, self._ask_if_due, steerable=model.steerable
        )
        self._unsent: list[Samples] = []
        self._untold: list[Item] = []  # turns that had no transcript yet when the model was given the history
        self._asked = False  # for the first of the requests
        self._unwanted = False  # the next reply, which was asked for and then cancelled
        self._feed: Feed | None = None  # of the reply that is arriving
        self._unplayed: deque[_Arrival] = deque()  # replies arrive faster than they are played
        self._latest: _Arrival | None = None  # to be played
        self.configure(options)

    # What the call asks for

    def configure(self, options: Options) -> None:
        super().configure(options)
        self._follower.rules = options.turns
        if self._uplink.link:
            self._configure(self._uplink.link)

    @property
    def user_active(self) -> bool:
        return self._follower.user_active

    def commit(self) -> None:
        self._uplink.send(lambda link: link.commit())
        self._chronicle.client_committed()
        self._follower.commit()

    def clear(self) -> None:
        self._uplink.send(lambda link: link.clear())
        self._follower.discard()

    def respond(self, request: Request) -> None:
        if self._steerable:
            self._tell_late_turns()
            self._requests.append(request)
            self._ask_if_due()

    def cancel(self) -> None:
        if self._requests and not self._mouth.busy:  # the client still expects its response to start and end
            self._unwanted |= self._asked
            self._take_in("", self._requests.popleft())
        self._stop("client_cancelled")

    def added(self, item: Item) -> None:
        if self._uplink.link:  # a link that is yet to come gets the whole history
            self._uplink.link.tell(item.message)

    def playback_stopped(self, item: Item) -> None:
        super().playback_stopped(item)
        if item is self._mouth.latest and (latest := self._latest):  # the item is shortened after this
            asyncio.get_running_loop().call_soon(lambda: self._cut(latest, item.seconds))

    def close(self) -> None:
        self._uplink.close()
        self._requests.clear()
        self._stop("client_cancelled")
        self._follower.give_up_on_transcripts()
        super().close()

    # What the model is told

    def _brief(self, link: Link) -> None:
        self._configure(link)
        for message in messages_of(self._history.items):
            link.tell(message)
        self._untold = [item for item in self._history.items[-MAX_UNTRANSCRIBED:] if item.audio and not item.text]

    def _configure(self, link: Link) -> None:
        link.configure(
            self._options.reply.prompt([], with_audio=False),
            detects_turns=self._options.turns is not None,
            answers=self._rules.create_response,
            yields=self._rules.interrupt_response,
        )

    def _listen(self, audio: Audio) -> None:
        """The model gets the signal with the echo taken out."""
        super()._listen(audio)
        self._tell_late_turns()
        cleaned, self._unsent = Audio(join(self._unsent), RATE), []
        if cleaned.seconds:
            self._uplink.send(lambda link: link.hear(cleaned))

    def _tell_late_turns(self) -> None:
        for item in [item for item in self._untold if item.text]:
            self._untold.remove(item)
            self.added(item)

    def _ask_if_due(self) -> None:
        if not self._requests or self._asked or self._feed or (self._requests[0].patient and self.user_active):
            return
        options, script = self._requests[0].options, self._requests[0].script
        if script is not None:
            options = replace(options, instructions=f"Say exactly this and nothing else: {script}", tools=())
        self._asked = True
        self._uplink.send(lambda link: link.respond(options.prompt([], with_audio=False)))
        self._uplink.expect(True)

    def _cut(self, arrival: _Arrival, played_s: float) -> None:
        if link := self._uplink.link:
            link.cut(arrival.id, played_s)
            while arrival.reply.track.calls:  # some models say no more until each call has a result
                link.tell(Message("", "tool", NOT_RUN, arrival.reply.track.calls.popleft()))

    # What the model reports

    def _on_happening(self, happening: e2e.Happening) -> None:
        match happening:
            case e2e.UserBegan():
                self._user_began()
            case e2e.UserResumed():
                self._follower.resumed()
            case e2e.UserFinished(turn):
                self._follower.finished(turn)
            case e2e.UserSaid(turn, text):
                self._follower.said(turn, text)
            case e2e.ReplyBegan(reply):
                self._reply_began(reply)
            case e2e.ReplyEnded(cancelled=True) if self._feed:
                self._yield()
            case e2e.ReplyEnded(error=error, usage=usage):
                self._end_feed(error, usage)
            case Audio() | str() | ToolCall() if self._feed:
                self._feed.put(happening)
                self._uplink.expect(True)

    def _on_loss(self, error: str) -> None:
        self._follower.model_lost()
        self._unwanted = False
        if self._asked:  # the client still expects its response to start and end
            self._take_in("", self._requests.popleft())
        if self._feed:
            self._end_feed(error, Usage())
        else:
            self._emit(events.EngineFailed(error))

    # The user's turns

    def _on_hop(self, hop: Samples, *, changed: bool) -> None:
        voicing = self._ear.voicing
        self._unsent.append(hop)
        self._scribe.add(hop, voiced=voicing.on, level=voicing.level)
        self._scribe.follow(closely=False)
        self._follower.hop(voiced=voicing.on)

    @property
    def _has_deadline(self) -> bool:
        return self.user_active

    def _user_began(self) -> None:
        self._follower.began()
        if self._rules.interrupt_response:
            self._yield()
        self._uplink.expect(self._feed is not None or self._asked)
        self._turns.announce()

    def _on_transcript(self, transcript: Transcript, at_pause: bool) -> None:
        """Its words are needed only once the turn is over."""

    def _emit(self, event: events.Event) -> None:
        super()._emit(event)
        if isinstance(event, events.Transcribed) and event.item.id == self._follower.unanswered and event.item.text:
            self._uplink.expect(True)  # not before, since a model may pass over a turn with no words

    # The model's replies

    def _reply_began(self, reply: str) -> None:
        self._follower.unanswered = None
        if self._unwanted or not self._options.answers:
            self._unwanted = False
            self._uplink.send(lambda link: link.cut(reply, 0))
            self._uplink.expect(self._asked)
            return
        if len(self._unplayed) >= MAX_UNPLAYED:
            raise EngineError("the model sends more replies than can be played")
        if not self._steerable and self.user_active and not self._ear.voicing.on:
            self._follower.end()
        # A reply to the user's turn also serves a request that waited for that turn.
        serves = self._requests and (self._asked or self._requests[0].script is None)
        self._take_in(reply, self._requests.popleft() if serves else Request(self._options.reply))
        self._uplink.expect(True)

    def _take_in(self, reply_id: str, request: Request) -> None:
        self._asked, self._feed = False, Feed()
        reply = CaptionedReply(self._feed, self._engines.asr, request.options, self.language, wordless=False)
        self._unplayed.append(_Arrival(reply_id, reply, request))
        self._play_next()

    def _end_feed(self, error: str | None, usage: Usage) -> None:
        if self._feed:
            self._feed.end(error, usage)
            self._feed = None
            self._uplink.expect(False)
            self._ask_if_due()

    def _play_next(self) -> None:
        if self._unplayed and not self._mouth.busy:
            self._latest = arrival = self._unplayed.popleft()
            if arrival.request.script is not None or not self._turns.last_is_newest or self._ear.voicing.on:
                self._chronicle.answering_something_else()
            response = self._mouth.start(arrival.reply, self._lead_s, metadata=arrival.request.metadata)
            self._follower.answer = self._follower.answer or response.item

    def _yield(self) -> None:
        if self._mouth.busy:
            self._chronicle.model_yielded()
        self._stop("turn_detected")

    def _stop(self, outcome: Ending) -> None:
        self._feed = None
        self._uplink.expect(self._asked or self._unwanted)
        while self._unplayed:
            arrival = self._unplayed.pop()
            arrival.reply.cancel()
            self._cut(arrival, 0)
        self._mouth.end(outcome)

    def _on_response(self, event: events.Event) -> None:
        if isinstance(event, events.ResponseEnded):
            self._follower.reply_ended()
        super()._on_response(event)
        if isinstance(event, events.ResponseEnded):
            if event.outcome in ("turn_detected", "client_cancelled") and self._latest:
                self._cut(self._latest, event.response.item.seconds)
            self._play_next()
            self._ask_if_due()
