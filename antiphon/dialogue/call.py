"""One call: tells the floor what the ear, the scribe and the mouth report, and does what the floor decides."""

import asyncio
import itertools
from collections.abc import Callable, Mapping

from antiphon.audio import Audio, Samples
from antiphon.dialogue import events
from antiphon.dialogue.floor import Action, Floor
from antiphon.dialogue.hearing import meaning, patience
from antiphon.dialogue.hearing.ear import Ear
from antiphon.dialogue.hearing.scribe import Scribe
from antiphon.dialogue.hearing.stand_in import StandIn
from antiphon.dialogue.hearing.utterance import Utterance
from antiphon.dialogue.hearing.voicing import HOP_S
from antiphon.dialogue.history import History, Item
from antiphon.dialogue.options import Options, ReplyOptions
from antiphon.dialogue.speaking.mouth import Mouth
from antiphon.dialogue.speaking.playout import DUCKED
from antiphon.engines import Engines
from antiphon.engines.asr import Transcript
from antiphon.engines.llm import Message

PLAIN_SILENCE_S = 0.5  # with no turn detector
BLOCK_S = 0.25  # of input between chances for other calls to run
GREETING_DELAY_S = 0.3  # for the client to choose its audio format
ABOVE_ROOM_DB = 6
NODS = ("Right.", "Okay.", "I see.")


class Call:
    def __init__(self, engines: Engines, options: Options, history: History, emit: events.Emit) -> None:
        self.options, self._history = options, history
        self._emit, self._has_detector = emit, engines.turn is not None
        self._floor, self._ear = Floor(), Ear(engines.vad)
        self._scribe = Scribe(engines, self._on_transcript, emit)
        self._mouth = Mouth(engines, self._history, self._on_response)
        self._stand_in = StandIn(self._fill_in)
        self._began = 0.0
        self._announced = False
        self._so_far = ""
        self._last_turn: tuple[Item, Utterance] | None = None
        self._last_reply: Item | None = None
        self._asked = False
        self._owes_answer = False
        self._request: tuple[ReplyOptions, Mapping[str, str] | None] | None = None
        self._nods = itertools.cycle(NODS)
        self._greeting_timer = asyncio.get_running_loop().call_later(GREETING_DELAY_S, self._greet)
        self.configure(options)

    # What a transport asks for

    def configure(self, options: Options) -> None:
        if self._scribe.utterance and (options.turns is None) != (self.options.turns is None):
            self.clear()
        self.options = options
        if turns := options.turns:
            self._ear.voicing.threshold = turns.threshold
            self._floor.interruptible = turns.interrupt_response
            self._floor.longest_wait = self._wait_for(0, "")
        self._floor.check_in_after = turns.check_in_after_s if turns else None
        self._read_ahead()
        self._stand_in.watch()

    async def hear(self, audio: Audio) -> None:
        """Any amount of the microphone's signal, at any pace."""
        self._stand_in.stop()
        block = round(BLOCK_S * audio.rate)
        for start in range(0, len(audio.samples), block):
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
        self._commit()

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
        self._owes_answer = False
        if self._request:  # the client still expects its response to start and end
            self._answer(*self._request)
        self._mouth.end("client_cancelled")

    def close(self) -> None:
        self._owes_answer, self._request = False, None
        self._scribe.close()
        self._mouth.close()
        self._stand_in.stop()
        self._greeting_timer.cancel()

    # What the ear, the scribe and the mouth report

    def _listen(self, audio: Audio) -> None:
        for hop in self._ear.hops(audio):
            self._on_hop(hop)

    def _on_hop(self, hop: Samples) -> None:
        voicing, now = self._ear.voicing, self._ear.now
        changed = voicing.push(hop, wary=self._mouth.busy)
        if self.options.turns is None and self._scribe.utterance is None:
            self._scribe.begin([])
        self._scribe.add(hop, voiced=voicing.on, level=voicing.level)
        if self.options.turns is None:
            return
        if changed or (voicing.on and not self._floor.user_active):
            self._act((self._floor.voice_started if voicing.on else self._floor.voice_stopped)(now - voicing.edge))
        self._act(self._floor.tick(now))

    def _on_transcript(self, transcript: Transcript, probability: float | None) -> None:
        sense = self._make_sense_of(transcript, finished=probability is not None)
        self._so_far = transcript.text
        if probability is None:
            self._act(self._floor.heard_so_far(sense))
        else:
            self._floor.assessed(sense, self._wait_for(probability, transcript.text))
            self._act(self._floor.tick(self._ear.now))
        if sense is not meaning.Meaning.NOTHING and not self._floor.contested:
            self._scribe.show(transcript)
            self._read_ahead()

    def _on_response(self, event: events.Event) -> None:
        self._emit(event)
        match event:
            case events.ResponseAudio(response, audio):
                if self.options.turns:
                    self._ear.expect_echo_of(audio)
                self._floor.reply_audible(self._ear.now)
            case events.ResponseStarted(response) if not response.aside:
                self._last_reply = response.item
            case events.ResponseEnded(response, outcome) if not response.aside:
                self._floor.reply_ended(self._ear.now)
                if outcome != "turn_detected":
                    self._read_ahead()
                    self._answer_if_due()
                    self._stand_in.watch()

    def _make_sense_of(self, transcript: Transcript, *, finished: bool) -> meaning.Meaning:
        utterance = self._scribe.utterance
        if utterance and utterance.level < self._ear.voicing.room.level + ABOVE_ROOM_DB and transcript.confidence < 0.6:
            return meaning.Meaning.NOTHING  # it was the background, before that had been learnt
        if not self._floor.contested:
            return meaning.in_the_clear(transcript)
        said = self._last_reply.text[-200:] if self._last_reply else ""
        rest = self._mouth.closing_words
        closes_on_question = rest is not None and len(rest.split()) <= 2 and (said + rest).endswith("?")
        asked = self._asked or closes_on_question
        return meaning.over_a_reply(
            transcript, finished=finished, expected=self._floor.going_on, asked=asked, agent_said=said
        )

    def _wait_for(self, probability: float, text: str) -> float:
        turns = self.options.turns
        if turns and turns.silence_s is not None:
            return turns.silence_s
        if turns and self._has_detector:
            return patience.wait_for(probability, text, turns.eagerness)
        return PLAIN_SILENCE_S

    # What the floor decides

    def _act(self, actions: list[Action]) -> None:
        for action in actions:
            _ACTIONS[action](self)

    def _begin_turn(self) -> None:
        prefix_s = self.options.turns.prefix_s if self.options.turns else 0
        *earlier, latest = list(self._ear.recent)[-1 - round((self._ear.voicing.edge + prefix_s) / HOP_S) :]
        utterance = self._scribe.begin(earlier)
        self._scribe.add(latest, voiced=True, level=self._ear.voicing.level)
        self._began, self._so_far = self._input_time - utterance.seconds, ""
        last_words = self._last_reply.text.split()[-2:] if self._last_reply else []
        self._asked = any(word.endswith("?") for word in last_words)

    def _announce(self) -> None:
        if self._scribe.utterance:
            self._announced = True
            self._emit(events.SpeechStarted(self._scribe.utterance.id, max(0, self._began)))

    def _assess(self) -> None:
        self._scribe.assess(judge=self.options.turns is not None and self.options.turns.silence_s is None)

    def _prepare(self) -> None:
        self._mouth.prepare(self._prompt(), self.options.reply)

    def _rejoin(self) -> None:
        if self._last_turn is None:
            return
        (item, utterance), self._last_turn = self._last_turn, None
        if not self._history.remove(item):
            return
        if self._last_reply and self._history.remove(self._last_reply):
            self._emit(events.ItemRemoved(self._last_reply.id))
        self._emit(events.ItemRemoved(item.id))
        self._scribe.continue_from(utterance)

    def _end_turn(self) -> None:
        self._owes_answer = self.options.turns is not None and self.options.turns.create_response
        self._commit()

    def _commit(self) -> None:
        if (utterance := self._scribe.utterance) is None:
            return
        self._withdraw()
        item = Item("user", spoken=True, id=utterance.id, seconds=utterance.seconds)
        self._history.add(item)
        self._last_turn = item, utterance
        self._ear.voicing.learn_caller(utterance.level)
        self._emit(events.TurnCommitted(item))
        self._scribe.commit(item, then=self._answer_if_due)

    def _discard(self) -> None:
        self._withdraw()
        self._scribe.drop()
        self._mouth.abandon()
        self._answer_if_due()

    def _withdraw(self) -> None:
        if self._announced and self._scribe.utterance:
            self._emit(events.SpeechStopped(self._scribe.utterance.id, self._input_time))
        self._announced, self._so_far = False, ""

    def _yield(self) -> None:
        self._mouth.end("turn_detected")
        # If the interruption comes to nothing, a question that got no word of its answer is still open.
        self._owes_answer = self.options.turns is not None and self.options.turns.create_response

    def _nod(self) -> None:
        if self.options.backchannels and self.options.reply.spoken and not patience.plainly_unfinished(self._so_far):
            self._mouth.recite(next(self._nods), self.options.reply, self._lead_s, aside=True)

    def _check_in(self) -> None:
        after = self._floor.check_in_after or 0
        self._emit(events.SilenceTimedOut(max(0, self._input_time - after), self._input_time))
        self._recite(self.options.check_in)

    # Answering

    def _greet(self) -> None:
        if self.options.greeting and not self._history.items and not self._floor.user_active:
            self._recite(self.options.greeting)

    def _recite(self, text: str) -> None:
        if not self.responding:
            self._mouth.recite(text, self.options.reply, self._lead_s)
            self._floor.reply_started(answers_turn=False)

    def _answer_if_due(self) -> None:
        if self._scribe.unfinished or self._mouth.busy:
            return
        if self._request:
            self._answer(*self._request)
        elif self._owes_answer and not self._floor.user_active:
            self._owes_answer = False
            if self._unanswered():
                self._answer(self.options.reply, None)

    def _unanswered(self) -> bool:
        said = [item for item in self._history.items if item.text]
        return bool(said) and said[-1].role == "user"

    def _answer(self, options: ReplyOptions, metadata: Mapping[str, str] | None) -> None:
        answers_turn = self._last_turn is not None and self._history.items[-1:] == [self._last_turn[0]]
        self._owes_answer, self._request = False, None
        self._mouth.answer(options, self._lead_s, metadata)
        self._floor.reply_started(answers_turn=answers_turn)

    def _prompt(self) -> list[Message]:
        utterance = self._scribe.utterance
        coming = [Message(utterance.id, "user", self._so_far)] if utterance and self._so_far else []
        return self._history.messages(self.options.reply.instructions, *coming)

    def _read_ahead(self) -> None:
        self._mouth.read_ahead(self._prompt())

    @property
    def _lead_s(self) -> float | None:
        return self.options.lead_s if self.options.turns else None

    @property
    def _input_time(self) -> float:
        return max(0.0, self._ear.now - self._stand_in.seconds)

    def _fill_in(self, seconds: float) -> bool:
        if needed := self._floor.has_deadline:
            self._listen(Audio.silence(seconds, self._ear.rate))
        return needed


_ACTIONS: dict[Action, Callable[[Call], None]] = {
    Action.LISTEN: Call._begin_turn,
    Action.ANNOUNCE: Call._announce,
    Action.ASSESS: Call._assess,
    Action.PREPARE: Call._prepare,
    Action.ABANDON: lambda call: call._mouth.abandon(),
    Action.COMMIT: Call._end_turn,
    Action.DISCARD: Call._discard,
    Action.DUCK: lambda call: call._mouth.set_gain(DUCKED),
    Action.HOLD: lambda call: call._mouth.set_gain(0),
    Action.RESUME: lambda call: call._mouth.set_gain(1),
    Action.YIELD: Call._yield,
    Action.REJOIN: Call._rejoin,
    Action.NOD: Call._nod,
    Action.CHECK_IN: Call._check_in,
}
