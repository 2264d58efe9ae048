"""One call: tells the floor what the ear, the scribe and the mouth report, and does what the floor decides."""

import asyncio
import itertools
from collections.abc import Callable, Mapping

from antiphon.audio import Audio
from antiphon.dialogue import events
from antiphon.dialogue.chronicle import Chronicle
from antiphon.dialogue.floor import Action, Floor
from antiphon.dialogue.hearing import meaning, patience
from antiphon.dialogue.hearing.ear import Ear
from antiphon.dialogue.hearing.meaning import Meaning
from antiphon.dialogue.hearing.scribe import Scribe
from antiphon.dialogue.hearing.stand_in import StandIn
from antiphon.dialogue.hearing.turns import Turns
from antiphon.dialogue.history import History, Item
from antiphon.dialogue.options import Options, ReplyOptions, TurnOptions
from antiphon.dialogue.speaking.mouth import Mouth
from antiphon.dialogue.speaking.playout import DUCKED
from antiphon.engines import Engines, worker
from antiphon.engines.asr import Transcript
from antiphon.engines.llm import Message

BLOCK_S = 0.25  # of input between chances for other calls to run
GREETING_DELAY_S = 0.3  # for the client to choose its audio format
NODS = ("Right.", "Okay.", "I see.")


class Call:
    def __init__(
        self, engines: Engines, options: Options, history: History, emit: events.Emit, chronicle: Chronicle
    ) -> None:
        self._options, self._history, self._tell, self._chronicle = options, history, emit, chronicle
        worker.observer.set(chronicle.work)  # the tasks of this call inherit it
        self._has_detector = engines.turn is not None
        self._floor, self._ear, self._stand_in = Floor(), Ear(engines.vad), StandIn(self._fill_in)
        self._scribe = Scribe(engines, self._on_transcript, self._emit)
        self._turns = Turns(self._ear, self._scribe, history, self._emit)
        self._mouth = Mouth(engines, history, self._on_response)
        self._owes_answer = False
        self._request: tuple[ReplyOptions, Mapping[str, str] | None] | None = None
        self._began_after_question = False
        self._nods = itertools.cycle(NODS)
        self._greeting = asyncio.get_running_loop().call_later(GREETING_DELAY_S, self._greet)
        self._actions: dict[Action, Callable[[], object]] = {
            Action.LISTEN: self._begin_turn,
            Action.ANNOUNCE: self._turns.announce,
            Action.ASSESS: lambda: self._scribe.assess(judge=self._rules.silence_s is None),
            Action.PREPARE: lambda: self._mouth.prepare(self._prompt(), self._options.reply),
            Action.ABANDON: self._mouth.abandon,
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

    # What a transport asks for

    def configure(self, options: Options) -> None:
        if (options.turns is None) != (self._options.turns is None):
            self.clear()
        self._options = options
        self._ear.voicing.threshold = self._rules.threshold
        self._floor.interruptible = self._rules.interrupt_response
        self._floor.longest_wait = self._wait_for(0, "")
        self._floor.fixed_wait = self._rules.silence_s is not None or not self._has_detector
        self._floor.check_in_after = self._rules.check_in_after_s
        self._read_ahead()
        self._stand_in.watch()

    async def hear(self, audio: Audio) -> None:
        """Any amount of the microphone's signal, at any pace."""
        self._chronicle.clock.input_arrived(self._ear.now + audio.seconds, audio.seconds)
        block = round(BLOCK_S * audio.rate)
        for start in range(0, len(audio.samples), block):
            self._stand_in.stop()
            if start:
                await asyncio.sleep(0)
            await self._scribe.keep_up()
            self._listen(Audio(audio.samples[start : start + block], audio.rate))
        self._stand_in.watch(audio.seconds)

    @property
    def buffered_s(self) -> float:
        return self._scribe.utterance.seconds if self._scribe.utterance else 0.0

    def commit(self) -> None:
        """End the user's turn here, and leave it to the client to ask for a response."""
        self._act(self._floor.drop_turn())
        self._chronicle.client_committed()
        self._turns.commit(self._answer_if_due)

    def clear(self) -> None:
        self._act([*self._floor.drop_turn(), Action.DISCARD])

    @property
    def responding(self) -> bool:
        return self._mouth.busy or self._request is not None

    @property
    def response(self) -> events.Response | None:
        return self._mouth.response

    def respond(self, options: ReplyOptions, metadata: Mapping[str, str] | None = None) -> None:
        self._request = options, metadata
        self._answer_if_due()

    def cancel(self) -> None:
        self._owes_answer &= self._mouth.busy  # a turn that waited behind this reply is still to be answered
        if self._request:  # the client still expects its response to start and end
            self._answer(*self._request)
        self._mouth.end("client_cancelled")

    def playback_stopped(self, item: Item) -> None:
        """The client says that it will play no more of this reply."""
        if item is self._mouth.latest:
            self._chronicle.playback_stopped()

    def close(self) -> None:
        self._owes_answer, self._request = False, None
        self._scribe.close()
        self._mouth.close()
        self._stand_in.stop()
        self._greeting.cancel()
        self._chronicle.close()

    # What the ear, the scribe and the mouth report

    def _listen(self, audio: Audio) -> None:
        voicing = self._ear.voicing
        for hop in self._ear.hops(audio):
            changed = voicing.push(hop, wary=self._mouth.busy)
            self._chronicle.hop(hop, self._ear.now, voicing)
            if self._options.turns is None and self._scribe.utterance is None:
                self._scribe.begin()
            self._scribe.add(hop, voiced=voicing.on, level=voicing.level)
            if self._options.turns is None:
                continue
            if changed or (voicing.on and not self._floor.user_active):
                report = self._floor.voice_started if voicing.on else self._floor.voice_stopped
                self._act(report(self._ear.now - voicing.edge))
            self._tick()

    def _tick(self) -> None:
        self._act(self._floor.tick(self._ear.now, stirring=self._ear.voicing.stirring))

    def _fill_in(self, seconds: float) -> bool:
        if needed := self._floor.has_deadline:
            self._chronicle.clock.input_arrived(self._ear.now + seconds, seconds)
            self._listen(self._ear.made_up_silence(seconds))
        return needed

    def _on_transcript(self, transcript: Transcript, probability: float | None) -> None:
        sense = self._make_sense_of(transcript, finished=probability is not None)
        if probability is None:
            self._act(self._floor.heard_so_far(sense))
        else:
            self._chronicle.verdict(sense, transcript.text)
            if sense is Meaning.STOP:  # the reason usually follows
                probability = min(probability, patience.UNSURE)
            self._floor.assessed(sense, self._wait_for(probability, transcript.text))
            self._tick()
        if sense is not Meaning.NOTHING and not self._floor.contested:
            self._scribe.show()
            self._read_ahead()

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

    def _wait_for(self, probability: float, text: str) -> float:
        if self._rules.silence_s is None and self._has_detector:
            return patience.wait_for(probability, text, self._rules.eagerness, asked=self._began_after_question)
        return patience.PLAIN_SILENCE_S if self._rules.silence_s is None else self._rules.silence_s

    def _emit(self, event: events.Event) -> None:
        self._tell(event)
        self._chronicle.event(event)

    def _on_response(self, event: events.Event) -> None:
        self._emit(event)
        if isinstance(event, events.ResponseAudio) and self._options.turns:
            self._ear.expect_echo_of(event.audio, event.queued_s)
            self._floor.reply_audible(self._ear.now)
        elif isinstance(event, events.ResponseEnded) and not event.response.aside:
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

    def _end_turn(self) -> None:
        self._owes_answer = self._rules.create_response
        self._turns.commit(self._answer_if_due)

    def _discard_turn(self) -> None:
        self._turns.discard()
        self._mouth.abandon()
        self._answer_if_due()

    def _yield(self) -> None:
        self._mouth.end("turn_detected")
        # If the interruption comes to nothing, a question that got no word of its answer is still open.
        self._owes_answer = self._rules.create_response

    def _nod(self) -> None:
        options = self._options
        if options.backchannels and options.reply.spoken and not patience.plainly_unfinished(self._scribe.so_far):
            self._mouth.recite(next(self._nods), options.reply, self._lead_s, aside=True)

    def _check_in(self) -> None:
        now = self._ear.client_time
        self._emit(events.SilenceTimedOut(max(0.0, now - (self._rules.check_in_after_s or 0)), now))
        self._recite(self._options.check_in)

    # Answering

    def _greet(self) -> None:
        if self._options.greeting and not self._history.items and not self._floor.user_active:
            self._recite(self._options.greeting)

    def _recite(self, text: str) -> None:
        if not self.responding:
            self._chronicle.answering_something_else()
            self._mouth.recite(text, self._options.reply, self._lead_s)
            self._floor.reply_started(answers_turn=False)

    def _answer_if_due(self) -> None:
        if self._scribe.unfinished or self._mouth.busy:
            return
        if self._request:
            self._answer(*self._request)
        elif self._owes_answer and not self._floor.user_active:
            self._owes_answer = False
            if [message.role for message in self._prompt() if message.role != "system"][-1:] == ["user"]:
                self._answer(self._options.reply, None)

    def _answer(self, options: ReplyOptions, metadata: Mapping[str, str] | None) -> None:
        self._owes_answer, self._request, answers_turn = False, None, self._turns.last_is_newest
        if not answers_turn:
            self._chronicle.answering_something_else()
        self._mouth.answer(options, self._lead_s, metadata)
        self._floor.reply_started(answers_turn=answers_turn)

    def _prompt(self) -> list[Message]:
        utterance, so_far = self._scribe.utterance, self._scribe.so_far
        coming = [Message(utterance.id, "user", so_far)] if utterance and so_far else []
        return self._history.messages(self._options.reply.instructions, *coming)

    def _read_ahead(self) -> None:
        self._mouth.read_ahead(self._prompt())

    @property
    def _rules(self) -> TurnOptions:
        return self._options.turns or TurnOptions()

    @property
    def _lead_s(self) -> float | None:
        return self._options.lead_s if self._options.turns else None
