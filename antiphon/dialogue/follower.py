"""The user's turns in a call whose model takes them. Where the model does not mark one, the voice itself does."""

import asyncio
from collections.abc import Callable

from antiphon.dialogue.chronicle import Chronicle
from antiphon.dialogue.floor import LONGEST_TURN_S, Action
from antiphon.dialogue.hearing.patience import PLAIN_SILENCE_S
from antiphon.dialogue.hearing.scribe import Scribe
from antiphon.dialogue.hearing.turns import Turns
from antiphon.dialogue.history import Item
from antiphon.dialogue.options import TurnOptions
from antiphon.dialogue.speaking.mouth import Mouth
from antiphon.dialogue.uplink import DEADLINE_S

LATE_NOTICE_S = 1.0  # by which a model may trail the start of the user's voice
IGNORED_S = 2.0  # a model that has not given way this long after the voice has stopped is not going to
MAX_UNTRANSCRIBED = 16


class Follower:
    def __init__(
        self,
        scribe: Scribe,
        turns: Turns,
        mouth: Mouth,
        chronicle: Chronicle,
        after_turn: Callable[[], None],
        *,
        steerable: bool,
    ) -> None:
        self.rules: TurnOptions | None = None
        self.unanswered: str | None = None  # the id of a turn's item
        self.answer: Item | None = None  # to the last turn
        self._scribe, self._turns, self._mouth, self._chronicle = scribe, turns, mouth, chronicle
        self._after_turn, self._steerable = after_turn, steerable
        self._clock = asyncio.get_running_loop().time
        self._transcripts: dict[str, asyncio.Future[str | None]] = {}
        self._noticed = self._over_a_reply = False  # of the turn in progress
        self._voice_at = 0.0

    @property
    def user_active(self) -> bool:
        return self.rules is not None and self._scribe.utterance is not None

    # What the model reports

    def began(self) -> None:
        self._begin(LATE_NOTICE_S)
        self._noticed, self.unanswered, self._voice_at = True, None, self._clock()

    def resumed(self) -> None:
        if self._scribe.utterance:
            self._note(Action.REJOIN)
            self._turns.rejoin(self.answer)

    def finished(self, turn: str) -> None:
        self._begin(LATE_NOTICE_S)
        if len(self._transcripts) >= MAX_UNTRANSCRIBED:
            self.give_up_on_transcripts()
        self._transcripts[turn] = asyncio.get_running_loop().create_future()
        self.end(self._transcripts[turn])

    def said(self, turn: str, text: str | None) -> None:
        if (told := self._transcripts.pop(turn, None)) and not told.done():
            told.set_result(text)

    def model_lost(self) -> None:
        self.give_up_on_transcripts()
        if self._noticed:
            self.end()
        self.unanswered = None

    def reply_ended(self) -> None:
        if not self._steerable and self.user_active and self._over_a_reply:
            self._over_a_reply = False
            self._chronicle.model_yielded()

    # What the ear reports

    def hop(self, *, voiced: bool) -> None:
        if voiced:
            self._voice_at = self._clock()
        if self.rules is None:
            return
        if (utterance := self._scribe.utterance) is None:
            if voiced:
                self._begin(self.rules.prefix_s)
        elif self._steerable:
            self._await_the_model(utterance.seconds)
        else:
            self._mark_turns_ourselves(utterance.seconds)

    def _await_the_model(self, turn_s: float) -> None:
        quiet_s = self._clock() - self._voice_at
        if self._noticed and quiet_s > DEADLINE_S:
            self.end()
        elif not self._noticed and (quiet_s > IGNORED_S or turn_s > LONGEST_TURN_S):
            self.discard()

    def _mark_turns_ourselves(self, turn_s: float) -> None:
        patience_s = IGNORED_S if self._mouth.busy else PLAIN_SILENCE_S
        if not self._mouth.busy:  # on this a stock client drops its audio, so it must not come over a reply
            self._turns.announce()
        if self._clock() - self._voice_at >= patience_s or turn_s >= LONGEST_TURN_S:
            self.end()
            if self._mouth.busy:
                self._chronicle.answering_something_else()

    # A turn's beginning and end

    def _begin(self, prefix_s: float) -> None:
        if self._scribe.utterance is None:
            self._over_a_reply, self._voice_at = self._mouth.busy, self._clock()
            self._note(Action.LISTEN)
            self._turns.begin(prefix_s)

    def end(self, told: asyncio.Future[str | None] | None = None) -> None:
        if self._steerable and (self.rules or TurnOptions()).create_response and self._scribe.utterance:
            self.unanswered = self._scribe.utterance.id
        self._chronicle.model_committed(by_itself=self._steerable)
        self.commit(told)

    def commit(self, told: asyncio.Future[str | None] | None = None) -> None:
        self._noticed, self.answer = False, None
        self._turns.commit(self._after_turn, told)

    def discard(self) -> None:
        self._noticed = False
        self._note(Action.DISCARD)
        self._turns.discard()
        self._after_turn()

    def give_up_on_transcripts(self) -> None:
        for turn in list(self._transcripts):
            self.said(turn, None)

    def _note(self, action: Action) -> None:
        self._chronicle.actions([action], contested=self._mouth.busy, due=0)
