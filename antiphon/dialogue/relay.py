"""Runs a call whose model takes turns by itself: passes the audio both ways, and keeps the record as for any call."""

import asyncio
from collections import deque
from dataclasses import replace

from antiphon.audio import Audio, Samples
from antiphon.dialogue import events
from antiphon.dialogue.driver import Driver, Lasting, Request
from antiphon.dialogue.floor import LONGEST_TURN_S
from antiphon.dialogue.hearing.patience import PLAIN_SILENCE_S
from antiphon.dialogue.history import Item, messages_of
from antiphon.dialogue.options import Options
from antiphon.dialogue.speaking.captioned import CaptionedReply
from antiphon.dialogue.speaking.reply import Reply
from antiphon.dialogue.uplink import Feed, Uplink
from antiphon.engines import Engines, e2e
from antiphon.engines.asr import Transcript
from antiphon.engines.e2e import DuplexModel, Link

LATE_NOTICE_S = 1.0  # by which a model may trail the start of the user's voice
MAX_UNTRANSCRIBED = 16


class Relay(Driver):
    def __init__(self, model: DuplexModel, engines: Engines, options: Options, lasting: Lasting) -> None:
        super().__init__(engines, options, lasting)
        self._steerable = model.steerable
        self._uplink = Uplink(model, self._brief, self._on_happening, self._on_loss)
        self._feed: Feed | None = None  # of the reply that is arriving
        self._unplayed: deque[tuple[Reply, Request]] = deque()  # replies arrive faster than they are played
        self._transcripts: dict[str, asyncio.Future[str | None]] = {}
        self._unanswered: str | None = None
        self._quiet_since = 0.0
        self.configure(options)

    # What the call asks for

    def configure(self, options: Options) -> None:
        super().configure(options)
        if self._uplink.link:
            self._configure(self._uplink.link)

    async def hear(self, audio: Audio) -> None:
        self._uplink.send(lambda link: link.hear(audio))
        await super().hear(audio)

    @property
    def user_active(self) -> bool:
        return self._options.turns is not None and self._scribe.utterance is not None

    def commit(self) -> None:
        if self._steerable:
            self._uplink.send(lambda link: link.commit())
        else:
            self._end_turn()

    def clear(self) -> None:
        self._uplink.send(lambda link: link.clear())
        self._turns.discard()

    def respond(self, request: Request) -> None:
        if not self._steerable:
            return
        options = request.options
        self._requests.append(request)
        if request.script is not None:
            options = replace(options, instructions=f"Say exactly this and nothing else: {request.script}", tools=())
        self._uplink.send(lambda link: link.respond(options.prompt([], with_audio=False)))
        self._uplink.expect_reply()

    def cancel(self) -> None:
        self._drop_unplayed()
        self._mouth.end("client_cancelled")

    def added(self, item: Item) -> None:
        if self._uplink.link:  # a link that is yet to come gets the whole history
            self._uplink.link.tell(item.message)

    def close(self) -> None:
        self._uplink.close()
        self._drop_unplayed()
        self._give_up_on_transcripts()
        super().close()

    # What the model reports

    def _brief(self, link: Link) -> None:
        self._configure(link)
        for message in messages_of(self._history.items):
            link.tell(message)

    def _configure(self, link: Link) -> None:
        link.configure(self._options.reply.prompt([], with_audio=False), detects_turns=self._options.turns is not None)

    def _on_happening(self, happening: e2e.Happening) -> None:
        match happening:
            case e2e.UserBegan():
                self._user_began()
            case e2e.UserFinished(turn):
                self._user_finished(turn)
            case e2e.UserSaid(turn, text):
                if (told := self._transcripts.pop(turn, None)) and not told.done():
                    told.set_result(text)
                if text and turn == self._unanswered:
                    self._uplink.expect_reply()
            case e2e.ReplyBegan():
                self._reply_began()
            case e2e.ReplyEnded(cancelled=True) if self._feed:
                self._yield()
            case e2e.ReplyEnded(error=error):
                self._end_feed(error)
            case part if self._feed:
                self._feed.put(part)

    def _on_loss(self, error: str) -> None:
        self._give_up_on_transcripts()
        if self._requests and not self._feed:  # the client still expects its response to start and end
            self._reply_began()
        self._requests.clear()
        if self._feed:
            self._end_feed(error)
        else:
            self._emit(events.EngineFailed(error))

    def _user_began(self) -> None:
        self._unanswered = None
        self._uplink.expect_nothing()
        if self._scribe.utterance is None:
            self._turns.begin(LATE_NOTICE_S)
        self._turns.announce()
        self._yield()

    def _user_finished(self, turn: str) -> None:
        if self._scribe.utterance is None:
            self._turns.begin(LATE_NOTICE_S)
        if len(self._transcripts) >= MAX_UNTRANSCRIBED:
            self._give_up_on_transcripts()
        self._transcripts[turn] = asyncio.get_running_loop().create_future()
        self._unanswered = turn if self._options.turns else None
        self._end_turn(self._transcripts[turn])

    def _give_up_on_transcripts(self) -> None:
        while self._transcripts:
            if not (told := self._transcripts.popitem()[1]).done():
                told.set_result(None)

    def _reply_began(self) -> None:
        self._unanswered = None
        self._uplink.expect_nothing()
        if not self._steerable and self.user_active and not self._ear.voicing.on:
            self._end_turn()
        request, self._feed = self._requests.popleft() if self._requests else Request(self._options.reply), Feed()
        reply = CaptionedReply(self._feed, self._engines.asr, request.options, self.language, wordless=False)
        self._unplayed.append((reply, request))
        self._play_next()

    def _end_feed(self, error: str | None) -> None:
        if self._feed:
            self._feed.end(error)
            self._feed = None

    def _play_next(self) -> None:
        if self._unplayed and not self._mouth.busy:
            reply, request = self._unplayed.popleft()
            self._mouth.start(reply, self._lead_s, metadata=request.metadata)

    def _yield(self) -> None:
        self._drop_unplayed()
        if self._mouth.busy:
            self._chronicle.model_yielded()
            self._mouth.end("turn_detected")

    def _drop_unplayed(self) -> None:
        self._feed = None
        while self._unplayed:
            self._unplayed.pop()[0].cancel()

    # What the ear, the scribe and the mouth report

    def _on_hop(self, hop: Samples, *, changed: bool) -> None:
        voicing = self._ear.voicing
        self._scribe.add(hop, voiced=voicing.on, level=voicing.level)
        self._scribe.follow(closely=False)
        if voicing.on:
            self._quiet_since = self._ear.now
        if self._steerable or self._options.turns is None:
            return
        if not self.user_active:
            if voicing.on:
                self._turns.begin(self._rules.prefix_s)
        elif self._ear.now - self._quiet_since >= PLAIN_SILENCE_S or self.buffered_s >= LONGEST_TURN_S:
            self._end_turn()
        elif not self._mouth.busy:  # on this a stock client drops its audio, so it must not come over a reply
            self._turns.announce()

    @property
    def _has_deadline(self) -> bool:
        return self.user_active and not self._steerable

    def _end_turn(self, told: asyncio.Future[str | None] | None = None) -> None:
        self._chronicle.client_committed()
        self._turns.commit(lambda: None, told)

    def _on_transcript(self, transcript: Transcript, at_pause: bool) -> None:
        """Its words are needed only once the turn is over."""

    def _on_response(self, event: events.Event) -> None:
        super()._on_response(event)
        if isinstance(event, events.ResponseEnded):
            if event.outcome != "completed" and not self._unplayed:
                self._feed = None
                if self._uplink.link:
                    self._uplink.link.cut(event.response.item.seconds)
            self._play_next()
