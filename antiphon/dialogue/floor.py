"""Who has the floor. A state machine with no clock, no task and no I/O: facts go in, actions come out.

Time is seconds of input audio, and `tick` is called as it passes. Every state has a deadline.
"""

import enum
from dataclasses import dataclass

from antiphon.dialogue.hearing.meaning import Meaning

HOLD_AFTER_S = 0.4  # a reply is ducked for this long, and then held
CONTEST_S = 3.0  # a sound that has made no words by now stops holding the reply
FIRM_PAUSE_S = 0.15  # a shorter one may be inside a word, so it decides no contest
FORGET_AFTER_S = 0.6  # until then, "okay" may still become "okay, stop"
GOING_ON_S = 1.0  # a voice this early in a reply is taken to be finishing its turn
HABIT_FROM_S, HABIT_UP_TO_S = 0.45, 1.0
VERDICT_S = 20.0
MIN_VOICE_S = 0.05  # to be announced
LONGEST_TURN_S = 120.0
NOD_AFTER_S, NOD_PAUSE_S, NOD_ROOM_S = 4.0, 0.3, 0.8


class Action(enum.Enum):
    LISTEN = enum.auto()  # start keeping the user's audio
    ANNOUNCE = enum.auto()  # the user has the floor
    ASSESS = enum.auto()  # a pause: find out what was said, and how long to wait
    PREPARE = enum.auto()  # start a reply that nobody hears yet
    COMMIT = enum.auto()  # the turn is over
    DISCARD = enum.auto()  # it was no turn
    DUCK = enum.auto()
    HOLD = enum.auto()
    RESUME = enum.auto()
    YIELD = enum.auto()  # end the reply
    REJOIN = enum.auto()  # undo the last commit: this is the rest of that turn
    NOD = enum.auto()
    CHECK_IN = enum.auto()


@dataclass
class _Turn:
    began: float
    going_on: bool  # it may be the rest of the turn before
    contested: bool  # it began over a reply
    claimed: bool = False
    paused_at: float | None = None
    meaning: Meaning | None = None  # of all that was said up to this pause
    wait: float | None = None  # until the turn detector has judged this pause
    prepared: bool = False
    nodded_at: float = 0.0
    tolerated: bool = False  # the reply plays on over it
    least_wait: float = 0.0

    def allow(self, pause: float) -> None:
        """Someone who has sounded finished and then gone on gets as long a pause again."""
        if pause >= HABIT_FROM_S:
            self.least_wait = max(self.least_wait, min(pause, HABIT_UP_TO_S))


class Floor:
    def __init__(self) -> None:
        self.interruptible = True
        self.longest_wait = 2.0  # for a pause that gets no verdict
        self.fixed_wait = False  # the client has set one
        self.check_in_after: float | None = None
        self.due = 0.0  # when the silence after the last turn had lasted long enough
        self._turn: _Turn | None = None
        self._replying = False
        self._open_until = -1.0  # a voice before this may belong to the last turn
        self._last_pause = 0.0  # when the pause that ended it began
        self._giving_way: Action | None = None
        self._quiet_since: float | None = 0.0

    @property
    def user_active(self) -> bool:
        return self._turn is not None

    @property
    def contested(self) -> bool:
        """The user's sound began over a reply, and has yet to show that it is a turn."""
        return self._turn is not None and self._turn.contested and not self._turn.claimed

    @property
    def going_on(self) -> bool:
        return self._turn is not None and self._turn.going_on

    @property
    def has_deadline(self) -> bool:
        waiting_to_check_in = self.check_in_after is not None and self._quiet_since is not None and not self._replying
        return self.user_active or waiting_to_check_in

    # The user's side

    def voice_started(self, at: float) -> list[Action]:
        if (turn := self._turn) is None:
            contested = self._replying and self.interruptible
            self._turn = _Turn(at, going_on=contested and at < self._open_until, contested=contested, nodded_at=at)
            return [Action.LISTEN]
        if turn.paused_at is not None and turn.meaning is Meaning.WORDS and self._wait(turn) < HABIT_UP_TO_S:
            turn.allow(at - turn.paused_at)
        turn.paused_at, turn.meaning, turn.prepared = None, None, False
        return []

    def voice_stopped(self, at: float) -> list[Action]:
        if self._turn is None:
            return []
        self._turn.paused_at = at
        return [Action.ASSESS]

    def expect_answer(self) -> None:
        """The reply has just asked something, so this voice is a new turn however early it comes."""
        if self._turn:
            self._turn.going_on = False

    def heard_so_far(self, meaning: Meaning) -> list[Action]:
        """A partial transcript."""
        return self._claim(self._turn, meaning) if self._turn and meaning in _TAKES_THE_FLOOR else []

    def assessed(self, meaning: Meaning, wait: float | None) -> None:
        """The answer to the latest ASSESS, given only while that pause lasts. The wait may follow later."""
        if self._turn and self._turn.paused_at is not None:
            self._turn.meaning, self._turn.wait = meaning, wait

    def drop_turn(self) -> list[Action]:
        """The client has committed or cleared the audio itself."""
        self._turn = None
        return self._give_way(None)

    # The agent's side

    def reply_started(self, *, answers_turn: bool) -> None:
        self._replying, self._giving_way = True, None
        self._open_until = float("inf") if answers_turn else -1.0

    def reply_audible(self, now: float) -> None:
        self._open_until = min(self._open_until, now + GOING_ON_S)

    def reply_acted(self) -> None:
        """It has called a tool, so its turn cannot be taken back."""
        self._open_until = -1.0
        self.expect_answer()

    def reply_ended(self, now: float) -> None:
        self._replying, self._giving_way = False, None
        if self._quiet_since is not None:
            self._quiet_since = now

    # Time

    def tick(self, now: float, *, stirring: bool = False) -> list[Action]:
        """`stirring`: a sound that may be a voice has just begun, so the turn is not closed this instant."""
        if self._turn is None:
            return self._check_in(now)
        turn, actions = self._turn, []
        pause = None if turn.paused_at is None else now - turn.paused_at
        if not turn.claimed:
            actions += self._settle_claim(turn, now, pause)
        if pause is not None:
            actions += self._wait_out(turn, now, pause, stirring=stirring)
        elif now - turn.began >= LONGEST_TURN_S:
            actions += self._close(now, commit=turn.claimed) + self.voice_started(now)
        return actions

    def _settle_claim(self, turn: _Turn, now: float, pause: float | None) -> list[Action]:
        firm = turn.meaning if pause is not None and (pause >= FIRM_PAUSE_S or not turn.contested) else None
        if firm in _TAKES_THE_FLOOR:
            return self._claim(turn, firm)
        if not turn.contested:
            return self._claim(turn, Meaning.WORDS) if pause is None and now - turn.began >= MIN_VOICE_S else []
        turn.tolerated |= now - turn.began >= CONTEST_S
        turn.going_on &= not turn.tolerated
        if firm or turn.tolerated:
            return self._give_way(None)
        return self._give_way(Action.HOLD if turn.going_on or now - turn.began >= HOLD_AFTER_S else Action.DUCK)

    def _wait_out(self, turn: _Turn, now: float, pause: float, *, stirring: bool) -> list[Action]:
        if turn.meaning is None:
            # A turn can be committed before its words are known. Words over a reply cannot, so they get longer.
            return (
                self._close(now, commit=turn.claimed)
                if pause >= (VERDICT_S if self.contested else self.longest_wait)
                else []
            )
        if turn.meaning not in _TAKES_THE_FLOOR:
            return self._close(now, commit=False) if pause >= FORGET_AFTER_S else []
        if not turn.claimed:
            return []
        wait = max(self._wait(turn), 0 if self.fixed_wait else turn.least_wait)
        if pause >= wait and not stirring:
            self._last_pause = now - pause
            return self._close(now, commit=True, late_by=pause - wait)
        if not turn.prepared and not self._replying:
            turn.prepared = True
            return [Action.PREPARE]
        long_turn = now - pause - turn.nodded_at >= NOD_AFTER_S
        if long_turn and pause >= NOD_PAUSE_S and (turn.wait or 0) >= NOD_ROOM_S and not self._replying:
            turn.nodded_at = now
            return [Action.NOD]
        return []

    def _wait(self, turn: _Turn) -> float:
        return self.longest_wait if turn.wait is None else turn.wait

    def _claim(self, turn: _Turn, meaning: Meaning | None) -> list[Action]:
        if turn.claimed:
            return []
        turn.claimed = True
        actions = [Action.ANNOUNCE, *self._yield()]
        if turn.going_on and meaning is Meaning.WORDS:
            turn.allow(turn.began - self._last_pause)
            turn.meaning = None  # that was the meaning of the last piece alone
            actions += [Action.REJOIN] if turn.paused_at is None else [Action.REJOIN, Action.ASSESS]
        return actions

    def _yield(self) -> list[Action]:
        if not (self._replying and self.interruptible):
            return []
        self._replying, self._giving_way = False, None
        return [Action.YIELD]

    def _close(self, now: float, *, commit: bool, late_by: float = 0.0) -> list[Action]:
        resume, self.due = self.drop_turn(), now - late_by
        if commit or self._quiet_since is not None:
            self._quiet_since = now
        return [*self._yield(), Action.COMMIT] if commit else [*resume, Action.DISCARD]

    def _give_way(self, how: Action | None) -> list[Action]:
        if not self._replying or how is self._giving_way:
            return []
        self._giving_way = how
        return [how or Action.RESUME]

    def _check_in(self, now: float) -> list[Action]:
        """Once: after that it is up to the user."""
        if self._replying or self._quiet_since is None or self.check_in_after is None:
            return []
        if now - self._quiet_since < self.check_in_after:
            return []
        self._quiet_since = None
        return [Action.CHECK_IN]


_TAKES_THE_FLOOR = (Meaning.WORDS, Meaning.STOP)
