"""Runs a call by our own turn-taking: tells the floor what the ear, the scribe and the mouth report, and obeys it."""

import itertools
from collections.abc import Callable

from antiphon.audio import Samples
from antiphon.dialogue import events
from antiphon.dialogue.driver import Driver, Lasting, Request
from antiphon.dialogue.floor import Action, Floor
from antiphon.dialogue.hearing import meaning, patience
from antiphon.dialogue.hearing.meaning import Meaning
from antiphon.dialogue.history import Item, messages_of
from antiphon.dialogue.options import Options, ReplyOptions
from antiphon.dialogue.speaking.mind import Mind
from antiphon.dialogue.speaking.playout import DUCKED
from antiphon.engines import Engines
from antiphon.engines.asr import Transcript
from antiphon.engines.llm import Message, Prompt
from antiphon.languages import ENGLISH

NODS = ("Right.", "Okay.", "I see.")


class Cascade(Driver):
    def __init__(self, engines: Engines, options: Options, lasting: Lasting) -> None:
        super().__init__(engines, options, lasting)
        self._floor, self._mind = Floor(), Mind(engines)
        self._owes_answer = False
        self._began_after_question = False
        self._sense = Meaning.NOTHING  # of the latest transcript
        self._nods = itertools.cycle(NODS)
        self._actions: dict[Action, Callable[[], object]] = {
            Action.LISTEN: self._begin_turn,
            Action.ANNOUNCE: self._turns.announce,
            Action.ASSESS: lambda: self._scribe.assess(judge=self._rules.silence_s is None),
            Action.PREPARE: self._prepare,
            Action.COMMIT: self._end_turn,
            Action.DISCARD: self._discard_turn,
            Action.DUCK: lambda: self._mouth.set_gain(DUCKED),
            Action.HOLD: lambda: self._mouth.set_gain(0),
            Action.RESUME: lambda: self._mouth.set_gain(1),
            Action.YIELD: self._yield,
            Action.REJOIN: lambda: self._turns.rejoin(self._mouth.latest),
            Action.NOD: self._nod,
            Action.CHECK_IN: self._check_in,
        }
        self.configure(options)

    # What the call asks for

    def use(self, engines: Engines) -> None:
        super().use(engines)
        self._mind.use(engines)

    def configure(self, options: Options) -> None:
        super().configure(options)
        self._floor.interruptible = self._rules.interrupt_response
        self._floor.check_in_after = self._rules.check_in_after_s
        self._set_patience()
        self._read_ahead()
        self._stand_in.watch()

    @property
    def user_active(self) -> bool:
        return self._floor.user_active

    def commit(self) -> None:
        self._act(self._floor.drop_turn())
        self._chronicle.client_committed()
        self._turns.commit(self._answer_if_due)

    def clear(self) -> None:
        self._act([*self._floor.drop_turn(), Action.DISCARD])

    def respond(self, request: Request) -> None:
        self._requests.append(request)
        self._answer_if_due()

    def cancel(self) -> None:
        self._owes_answer &= self._mouth.busy  # a turn that waited behind this reply is still to be answered
        if self._requests and not self._mouth.busy:  # the client still expects its response to start and end
            self._answer(self._requests.popleft())
        self._mouth.end("client_cancelled")

    def added(self, item: Item) -> None:
        self._read_ahead()

    def close(self) -> None:
        self._owes_answer = False
        self._requests.clear()
        super().close()
        self._mind.close()

    # What the ear, the scribe and the mouth report

    def _on_hop(self, hop: Samples, *, changed: bool) -> None:
        voicing = self._ear.voicing
        # A client that marks its own turns means all the speech in them, however loud the room.
        voiced = voicing.on or (self._options.turns is None and voicing.speech)
        self._scribe.add(hop, voiced=voiced, level=voicing.level, fading=voicing.fading)
        # A mere sound after a pause, such as the k of "milk", matters only to a model that hears.
        if self._scribe.outdated or (voiced and self._mind.model.hears):
            self._mind.abandon()
        if voicing.on and voicing.fading and not changed and self._may_anticipate:
            self._scribe.anticipate()
        self._scribe.follow(closely=self._engines.asr.streams or self._floor.contested)
        if self._options.turns is None:
            return
        if changed or (voicing.on and not self._floor.user_active):
            report = self._floor.voice_started if voicing.on else self._floor.voice_stopped
            self._act(report(self._ear.now - voicing.edge))
        self._tick()

    @property
    def _may_anticipate(self) -> bool:
        """A model that hears needs the whole of the last word, and a fixed wait leaves time enough."""
        waits_briefly = self._options.turns is not None and not self._floor.fixed_wait
        return waits_briefly and self._options.answers and not (self._mouth.busy or self._mind.model.hears)

    def _tick(self) -> None:
        self._act(self._floor.tick(self._ear.now, stirring=self._ear.voicing.stirring))

    @property
    def _has_deadline(self) -> bool:
        return self._floor.has_deadline

    def _on_transcript(self, transcript: Transcript, at_pause: bool) -> None:
        sense = self._sense = self._make_sense_of(transcript, finished=at_pause)
        if at_pause:
            self._chronicle.verdict(sense, transcript.text)
            self._set_patience()
            self._floor.assessed(sense, None)  # the reply can be prepared while the turn detector judges
            self._tick()
        else:
            self._act(self._floor.heard_so_far(sense))
        if sense is not Meaning.NOTHING and not self._floor.contested:
            self._scribe.show()
            self._read_ahead()

    def _on_verdict(self, probability: float, at_pause: bool) -> None:
        if self._sense is Meaning.STOP:  # the reason usually follows
            probability = min(probability, patience.UNSURE)
        if at_pause:
            self._floor.assessed(self._sense, self._wait_for(probability, self._scribe.so_far))
            self._tick()
        elif self._sense is Meaning.WORDS and probability >= patience.WORTH_PREPARING and self._may_anticipate:
            self._prepare()

    def _make_sense_of(self, transcript: Transcript, *, finished: bool) -> Meaning:
        utterance = self._scribe.utterance
        if utterance is None or meaning.is_background(transcript, utterance.level - self._ear.voicing.room.level):
            return Meaning.NOTHING
        if not self._floor.contested:
            return meaning.in_the_clear(transcript)
        return meaning.over_a_reply(
            transcript,
            utterance.voiced_seconds,
            finished=finished,
            expected=self._floor.going_on,
            asked=self._began_after_question,
            agent_said=self._mouth.last_words,
        )

    def _set_patience(self) -> None:
        """It depends on the language, which any transcript may change."""
        self._floor.fixed_wait = self._rules.silence_s is not None or self._scribe.detector is None
        self._floor.longest_wait = self._wait_for(0, "")

    def _wait_for(self, probability: float, text: str) -> float:
        if self._floor.fixed_wait:
            plain_s = patience.PLAIN_SILENCE_S if self._options.answers else patience.TRANSCRIBING_SILENCE_S
            return plain_s if self._rules.silence_s is None else self._rules.silence_s
        english = text if self.language == ENGLISH else ""
        return patience.wait_for(probability, english, self._rules.eagerness, asked=self._began_after_question)

    def _on_response(self, event: events.Event) -> None:
        super()._on_response(event)
        if isinstance(event, events.ResponseAudio) and self._options.turns:
            self._floor.reply_audible(self._ear.now)
        elif isinstance(event, events.ToolCalled):
            self._floor.reply_acted()
        elif isinstance(event, events.ResponseEnded) and not event.response.aside and not self._mouth.busy:
            self._floor.reply_ended(self._ear.now)
            if event.outcome != "turn_detected":
                self._read_ahead()
                self._answer_if_due()
                self._stand_in.watch()

    # What the floor decides

    def _act(self, actions: list[Action]) -> None:
        if actions:
            self._chronicle.actions(actions, contested=self._floor.contested, due=self._floor.due)
        for action in actions:
            self._actions[action]()

    def _begin_turn(self) -> None:
        self._began_after_question = self._mouth.asking
        if self._began_after_question:
            self._floor.expect_answer()
        self._turns.begin(self._rules.prefix_s)

    def _prepare(self) -> None:
        if self._options.answers:
            self._mind.prepare(self._prompt(self._options.reply, coming=True), self._options.reply, self.language)

    def _end_turn(self) -> None:
        self._owes_answer = self._rules.create_response
        self._turns.commit(self._answer_if_due)

    def _discard_turn(self) -> None:
        self._turns.discard()
        self._mind.abandon()
        self._answer_if_due()

    def _yield(self) -> None:
        self._mouth.end("turn_detected")
        # If the interruption comes to nothing, a question that got no word of its answer is still open.
        self._owes_answer = self._rules.create_response

    def _nod(self) -> None:
        options = self._options
        wanted = options.backchannels and options.reply.spoken and self.language == ENGLISH
        if wanted and not patience.plainly_unfinished(self._scribe.so_far):
            self._mouth.start(self._mind.recite(next(self._nods), options.reply, ENGLISH), self._lead_s, aside=True)

    def _check_in(self) -> None:
        self._turns.commit_silence(self._rules.check_in_after_s or 0)
        if self._options.answers and not self.responding:
            self.respond(Request(self._options.reply, script=self._options.check_in))

    # Answering

    def _answer_if_due(self) -> None:
        if self._scribe.unfinished or self._mouth.busy:
            return
        # A script answers nothing, and would hide the turn before it, so that turn goes first.
        if self._owes_answer and not self.user_active and all(asked.script is not None for asked in self._requests):
            self._owes_answer = False
            roles = [message.role for message in messages_of(self._history.items) if message.role != "system"]
            if roles[-1:] == ["user"]:
                self._answer(Request(self._options.reply))
                return
        if self._requests and not (self._requests[0].patient and self.user_active):
            self._answer(self._requests.popleft())

    def _answer(self, request: Request) -> None:
        options, answers_turn = request.options, self._turns.last_is_newest and request.script is None
        if not answers_turn:
            self._chronicle.answering_something_else()
        if request.script is None:
            self._owes_answer = False
            reply = self._mind.answer(self._prompt(options, coming=False), options, self.language)
        else:
            reply = self._mind.recite(request.script, options, self.language)
        self._mouth.start(reply, self._lead_s, metadata=request.metadata)
        self._floor.reply_started(answers_turn=answers_turn)

    def _prompt(self, options: ReplyOptions, *, coming: bool) -> Prompt:
        """`coming`: with the turn in progress."""
        messages, hears = list(messages_of(self._history.items)), self._mind.model.hears
        if coming and (utterance := self._scribe.utterance) and self._scribe.so_far:
            messages.append(
                Message(utterance.id, "user", self._scribe.so_far, audio=utterance.audio if hears else None)
            )
        return options.prompt(messages, with_audio=hears)

    def _read_ahead(self) -> None:
        if self._options.answers:
            self._mind.read_ahead(self._prompt(self._options.reply, coming=True))
