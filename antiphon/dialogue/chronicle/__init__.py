"""Writes a call's timeline. It watches the call, and changes nothing in it."""

import asyncio
from dataclasses import replace

from antiphon import timeline
from antiphon.audio import Audio, Samples
from antiphon.audio.hops import HOP_S, RATE
from antiphon.dialogue import events
from antiphon.dialogue.chronicle.clock import CallClock
from antiphon.dialogue.chronicle.played import SEAMLESS_S, Played
from antiphon.dialogue.chronicle.stopwatch import Stopwatch
from antiphon.dialogue.floor import Action
from antiphon.dialogue.hearing.meaning import Meaning
from antiphon.dialogue.hearing.voicing import Voicing
from antiphon.dialogue.history import Item, new_id
from antiphon.timeline import Contest, Reader, Said, Tape, Voice


class Chronicle:
    def __init__(self, write: Reader, tape: Tape) -> None:
        self._write, self._tape = write, tape
        self.clock = CallClock()
        self._played, self._stopwatch = Played(write, tape), Stopwatch(self.clock)
        self._voice_on = False
        self._edge = self._heard_until = 0.0  # the latest start or stop of the user's voice; the end of their audio
        self._turn_start: float | None = None
        self._turns: dict[str, Said] = {}  # committed, and waiting for their text
        self._last_turn: Said | None = None
        self._replaces: str | None = None
        self._contested = self._held = False
        self._acknowledgement = ""
        self._response: events.Response | None = None
        self._sounded = False
        self._timer = asyncio.get_running_loop().call_later(timeline.TICK_S, self._tick)

    def hop(self, samples: Samples, position: float, voicing: Voicing) -> None:
        """10 ms of input, which end at `position`."""
        now = self.clock.input_reached(position)
        if now - self._heard_until > 2 * HOP_S:  # the microphone had been off
            if self._voice_on:
                self._voice(False, self._heard_until)
            if self._turn_start == self._heard_until:
                self._turn_start = None
        self._heard_until = now
        self._tape("user", max(0.0, now - HOP_S), Audio(samples, RATE))
        if voicing.on != self._voice_on:
            self._voice(voicing.on, now - voicing.edge)

    def verdict(self, meaning: Meaning, text: str) -> None:
        self._stopwatch.transcribed()
        self._acknowledgement = text if meaning is Meaning.ACKNOWLEDGEMENT else ""

    def work(self, engine: str, waited_s: float, ran_s: float, needed: bool) -> None:
        self._write(timeline.Work(engine, waited_s if needed else 0, ran_s))
        if needed:
            self._stopwatch.waited(waited_s, ran_s)

    def actions(self, actions: list[Action], *, contested: bool, due: float) -> None:
        """Told before they are carried out. `due` is the position in the input at which a turn could end."""
        self._held |= Action.HOLD in actions
        if Action.ASSESS in actions:
            self._stopwatch.pause_noticed()
        if Action.YIELD in actions:
            self.playback_stopped()
            self._end_contest("cut_in" if Action.REJOIN in actions else "interrupted", self._played.last_audible)
        if Action.ANNOUNCE in actions:
            self._contested = False
        if Action.REJOIN in actions and self._last_turn:
            self._turn_start, self._replaces = self._last_turn.start, self._last_turn.item
        if Action.COMMIT in actions:
            self._stopwatch.committed(self._speech_end, self.clock.of_input(due))
        if Action.DISCARD in actions:
            self._discarded()
        if Action.LISTEN in actions:
            self._contested = contested

    def client_committed(self) -> None:
        self._contested = False
        if self._voice_on:
            self._stopwatch.voice_changed()
        self._stopwatch.committed(self._speech_end, None)

    def model_committed(self, *, by_itself: bool) -> None:
        """A turn is left to an end-to-end model. One that marks no turns has had it since the voice stopped."""
        self._end_contest("resumed" if self._response else "outlasted")
        self.client_committed()
        self._stopwatch.left_to_model(None if by_itself else self._speech_end)

    def model_yielded(self) -> None:
        """An end-to-end model has stopped its reply for the user."""
        self._contested = True
        self.playback_stopped()
        self._end_contest("interrupted", self._played.last_audible)

    def typed(self, item: Item) -> None:
        self._write(timeline.Typed(item.id, item.text, self.clock.now))

    def switched(self, engines: dict[str, str]) -> None:
        self._write(timeline.Switch(engines, self.clock.now))

    def answering_something_else(self) -> None:
        self._stopwatch.forget_turn()

    def playback_stopped(self) -> None:
        self._played.stop(self.clock.now)

    def event(self, event: events.Event) -> None:
        match event:
            case events.ResponseAudio():
                self._audio(event)
            case events.ResponseText(response, text) if response.options.spoken:
                ago = response.item.seconds - response.item.marks[-1][0]
                self._played.add_word(response.item.id, text, self._played.sent_until - ago, backchannel=response.aside)
            case events.ResponseStarted(response) if not response.aside:
                self._response, self._sounded, self._held = response, False, False
                self._stopwatch.response_started(response)
            case events.ResponseEnded(response, outcome) if not response.aside:
                if outcome in ("turn_detected", "client_cancelled"):
                    self.playback_stopped()
                self._response = None
                self._stopwatch.response_ended(response)
                self._write(timeline.Ended(response.item.id, outcome, self.clock.now))
            case events.TurnCommitted(item):
                end = self._heard_until if self._speech_end is None else self._speech_end
                start = end if self._turn_start is None else self._turn_start
                self._last_turn = self._turns[item.id] = Said("user", item.id, start, end, "", replaces=self._replaces)
                self._turn_start, self._replaces = end if self._voice_on else None, None
            case events.Transcribed(item):
                self._stopwatch.transcribed()
                turn = self._turns.pop(item.id)
                if item.text:
                    self._write(replace(turn, text=item.text, language=item.language))

    def close(self) -> None:
        self._timer.cancel()
        self.playback_stopped()
        if self._voice_on:
            self._voice(False, self._heard_until)
        self._write(timeline.Tick(self.clock.now, last=True))

    @property
    def _speech_end(self) -> float | None:
        if self._turn_start is None:
            return None
        return self._heard_until if self._voice_on else self._edge

    def _voice(self, on: bool, at: float) -> None:
        self._voice_on, self._edge = on, max(at, self._edge)
        self._stopwatch.voice_changed()
        if on and self._turn_start is None:
            self._turn_start = self._edge
        self._write(Voice("user", on, self._edge))

    def _audio(self, event: events.ResponseAudio) -> None:
        at, dry_at = self.clock.now + event.queued_s, self._played.sent_until
        ran_dry = not event.queued_s and not self._held and at > dry_at + SEAMLESS_S
        if ran_dry and self._sounded and event.response is self._response:
            self._write(timeline.Underrun(dry_at, at))
        self._held &= event.queued_s > 0
        if (audible := self._played.add_audio(event.audio, at)) is not None and event.response is self._response:
            self._sounded = True
            if stages := self._stopwatch.audible(event.response, audible):
                self._write(stages)

    def _discarded(self) -> None:
        if self._acknowledgement and self._turn_start is not None:
            self._write(
                Said("user", new_id("item"), self._turn_start, self._edge, self._acknowledgement, backchannel=True)
            )
        self._end_contest("resumed" if self._response else "outlasted")
        self._turn_start, self._replaces, self._acknowledgement = None, None, ""

    def _end_contest(self, outcome: timeline.Outcome, silent_at: float | None = None) -> None:
        if self._contested and self._sounded and (start := self._turn_start) is not None:
            self._write(Contest(outcome, start, self.clock.now, silent_at and max(silent_at, start)))
        self._contested = False

    def _tick(self) -> None:
        now, behind = self.clock.now, timeline.INPUT_LATENESS_S + min(self.clock.chunk_s, timeline.LATENESS_S)
        if self._voice_on and now - self._heard_until > behind + timeline.TICK_S:
            self._voice(False, self._heard_until)
        self._played.advance(now)
        self._write(timeline.Tick(now, behind=behind))
        self._timer = asyncio.get_running_loop().call_later(timeline.TICK_S, self._tick)
