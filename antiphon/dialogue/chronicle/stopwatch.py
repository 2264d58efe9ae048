"""Times the way from the end of a turn to the first sound of its reply."""

from collections import deque

from antiphon.dialogue.chronicle.clock import CallClock
from antiphon.dialogue.events import Response
from antiphon.timeline import INPUT_LATENESS_S, Stages

AT_ONCE_S = 0.005
NOTABLE_WAIT_S = 0.001


class Stopwatch:
    def __init__(self, clock: CallClock) -> None:
        self._clock = clock
        self._waits: deque[tuple[float, float]] = deque(maxlen=256)
        self._speech_end: float | None = None
        self._noticed = self._transcript = self._decided = self._input_delay = 0.0
        self._timing: Response | None = None
        self._jumped = 0.0
        self._with_model = False

    def voice_changed(self) -> None:
        self._jumped = self._clock.jumped

    def forget_turn(self) -> None:
        self._timing = self._speech_end = None

    def pause_noticed(self) -> None:
        self._noticed, self._input_delay = self._clock.now, self._clock.input_delay
        self._waits.clear()

    def transcribed(self) -> None:
        if self._transcript < self._noticed:
            self._transcript = self._clock.now

    def waited(self, seconds: float, until_s_ago: float) -> None:
        if seconds > NOTABLE_WAIT_S:
            self._waits.append((self._clock.now - until_s_ago - seconds, self._clock.now - until_s_ago))

    def committed(self, speech_end: float | None, due: float | None) -> None:
        """`due` is when the silence had lasted long enough, or None if the client committed."""
        if due is None:
            self.pause_noticed()
        # A commit that came late for want of the transcript is the recogniser's doing.
        self._decided = due if due is not None and self._transcript > due else self._clock.now
        self._speech_end, self._timing = speech_end, None
        self._with_model = False

    def left_to_model(self, since: float | None) -> None:
        """Follows `committed`. The rest of the wait is the model's: it does not need our transcript."""
        self._noticed = self._decided = self._transcript = self._decided if since is None else since
        self._with_model = True

    def response_started(self, response: Response) -> None:
        self._timing = response if self._speech_end is not None else None
        if not self._with_model and self._clock.now > max(self._decided, self._transcript) + AT_ONCE_S:
            self._decided = self._clock.now  # it waited for the client, or for another reply to end

    def response_ended(self, response: Response) -> None:
        if response is self._timing:
            self.forget_turn()

    def audible(self, response: Response, at: float) -> Stages | None:
        if response is not self._timing or self._speech_end is None:
            return None
        if self._clock.jumped - self._jumped > INPUT_LATENESS_S:
            self.forget_turn()  # the silence came faster than time passes, so nobody waited through it
            return None
        made = response.milestones
        work = [self._clock.of_wall(made[name]) for name in ("first_token", "first_clause", "first_audio")]
        times = (self._speech_end, self._noticed, self._decided, self._transcript, work[0], work[1], work[2], at)
        self.forget_turn()
        return Stages(response.item.id, *times, self._input_delay, tuple(self._waits))
