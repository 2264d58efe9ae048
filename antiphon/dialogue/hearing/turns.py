"""The user's turns as the conversation sees them: begun, announced, committed, and sometimes taken back."""

from collections.abc import Awaitable, Callable

from antiphon.audio.hops import HOP_S
from antiphon.dialogue import events
from antiphon.dialogue.hearing.ear import Ear
from antiphon.dialogue.hearing.scribe import Scribe
from antiphon.dialogue.hearing.utterance import Utterance
from antiphon.dialogue.history import History, Item


class Turns:
    def __init__(self, ear: Ear, scribe: Scribe, history: History, emit: events.Emit) -> None:
        self._ear, self._scribe, self._history, self._emit = ear, scribe, history, emit
        self._began = 0.0
        self._announced = False
        self._last: tuple[Item, Utterance] | None = None

    @property
    def last_is_newest(self) -> bool:
        return self._last is not None and self._history.items[-1:] == [self._last[0]]

    def begin(self, prefix_s: float) -> None:
        """The voice was noticed late, so the turn starts with audio from before."""
        voicing = self._ear.voicing
        utterance = self._scribe.begin()
        earlier = list(self._ear.recent)[-1 - round((voicing.edge + prefix_s) / HOP_S) :]
        for age, hop in enumerate(earlier, 1 - len(earlier)):
            self._scribe.add(hop, voiced=age == 0, level=voicing.peak)
        self._began = max(0.0, self._ear.client_time - utterance.seconds)

    def announce(self) -> None:
        if self._scribe.utterance and not self._announced:
            self._announced = True
            self._emit(events.SpeechStarted(self._scribe.utterance.id, self._began))

    def commit(self, when_transcribed: Callable[[], None], told: Awaitable[str | None] | None = None) -> None:
        if (utterance := self._scribe.utterance) is None:
            return
        self._announce_the_end()
        item = Item("user", spoken=True, id=utterance.id, seconds=utterance.seconds, audio=utterance.audio)
        self._history.add(item)
        self._last = item, utterance
        self._ear.recent.clear()  # or the next turn could start with the end of this one
        self._ear.voicing.learn_caller(utterance.level)
        self._emit(events.TurnCommitted(item))
        self._scribe.commit(item, when_transcribed, told)

    def commit_silence(self, seconds: float) -> None:
        item, now = Item("user", spoken=True, seconds=seconds), self._ear.client_time
        self._history.add(item)
        self._emit(events.SilenceTimedOut(item, max(0.0, now - seconds), now))

    def discard(self) -> None:
        self._announce_the_end()
        self._scribe.drop()

    def rejoin(self, hasty_reply: Item | None) -> None:
        """Make the last turn the start of this one, as if it had never been answered."""
        if self._last is None or self._last[0] not in self._history.items:
            return
        (item, utterance), self._last = self._last, None
        for gone in (hasty_reply, item):
            if gone and self._history.remove(gone):
                self._emit(events.ItemRemoved(gone.id))
        self._scribe.continue_from(utterance)

    def _announce_the_end(self) -> None:
        if self._announced and self._scribe.utterance:
            self._emit(events.SpeechStopped(self._scribe.utterance.id, self._ear.client_time))
        self._announced = False
