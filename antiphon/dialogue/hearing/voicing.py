"""Where the user's voice starts and stops.

The VAD knows speech from other sounds but is slow to let go. The level knows at once that a sound has stopped, and
whether it stands out from the room. A voice needs both to start, and either to stop.
"""

from collections.abc import Callable

from antiphon.audio import Samples
from antiphon.audio.hops import HOP_S
from antiphon.audio.samples import in_decibels, power
from antiphon.dialogue.hearing.room import Room

START_HOPS, STOP_HOPS = 3, 5
VAD_DELAY_HOPS = 8
LATE_VAD_HOPS = 15  # it may recognise a short word only once that is over
VAD_LAG_S = 0.06  # after the end of a word
LINGER_HOPS = 12  # if the VAD still hears speech this long after a stop, the voice had only sunk
LOOK_BACK_HOPS = 100  # a start is dated back to where the VAD first heard speech, by this much at most
TAIL_DB = 27  # this far below the last word's peak, a sound is its reverberation or a breath
FADING_DB = 12  # and this far below it, a word may be ending
PEAK_DECAY_DB = 0.1  # per hop
DISTANT_DB = 22  # this far below the caller's usual level, a voice is someone else's
QUIET_CALLER_DB = -28  # assumed of one who has not spoken yet
VAD_LEVEL_DB, VAD_ROOM_DB, MAX_GAIN_DB = -20, -52, 25  # the VAD misses much of a quiet voice unless it is raised
# A VAD doubts speech and noise alike once a telephone has cut off the lows and highs, so its odds are raised.
NARROWBAND_ODDS = 3


class Voicing:
    def __init__(self, vad: Callable[[Samples], float]) -> None:
        self.threshold = 0.5
        self.narrowband = False
        self.on = False
        self.edge = 0.0  # how many seconds before it was noticed the latest start or stop really happened
        self.level = -100.0
        self.room = Room()
        self._vad = vad
        self._caller: float | None = None  # the usual peak level of the caller's turns
        self._power: float | None = None  # of the latest hop
        self.peak = -100.0  # of the last word or so
        self._contrary_hops = self._speech_hops = 0
        self._since_stop = LOOK_BACK_HOPS
        self._since_sound = LOOK_BACK_HOPS
        self._sunk = False

    def push(self, hop: Samples, *, wary: bool) -> bool:
        """Take 10 ms and return whether `on` has changed. `wary` asks for a voice as near as the caller's."""
        before, self._power = self._power, power(hop)
        self.level = in_decibels(self._power if before is None else (before + self._power) / 2)
        self.peak = max(self.level, self.peak - PEAK_DECAY_DB)
        caller = self._caller or (QUIET_CALLER_DB if wary else None)
        speech = self._vad(self._raised(hop, caller))
        if self.narrowband:
            speech /= speech + (1 - speech) / NARROWBAND_ODDS
        self._speech_hops = self._speech_hops + 1 if speech >= self.threshold else 0
        self.room.push(self.level, speech=speech >= self.threshold)
        quiet = max(self.room.level, self.peak - TAIL_DB)
        changed = self._stops(speech, quiet) if self.on else self._starts(speech, quiet, caller if wary else None)
        if changed:
            self.on, self._contrary_hops, self._since_stop, self._since_sound = not self.on, 0, 0, LOOK_BACK_HOPS
        return changed

    @property
    def speech(self) -> bool:
        """What the VAD alone says, even of a voice that does not stand out from the room."""
        return self._speech_hops > 0

    @property
    def fading(self) -> bool:
        return self.level < self.peak - FADING_DB

    @property
    def stirring(self) -> bool:
        """A sound has just begun, and the VAD has yet to say whether it is a voice."""
        return not self.on and 0 < self._contrary_hops <= VAD_DELAY_HOPS

    def learn_caller(self, level: float) -> None:
        self._caller = level if self._caller is None else (self._caller + level) / 2

    def _raised(self, hop: Samples, caller: float | None) -> Samples:
        loudest = max(self.peak, caller or self.peak)
        gain = min(VAD_LEVEL_DB - loudest, VAD_ROOM_DB - self.room.floor, MAX_GAIN_DB)
        return hop * float(10 ** (gain / 20)) if gain > 0 else hop

    def _stops(self, speech: float, quiet: float) -> bool:
        self._sunk &= self.level < quiet + 3 and not self.room.talks
        if speech < self.threshold * 0.7 or (self.level < quiet and not self._sunk):
            self._contrary_hops += 1
        else:
            self._contrary_hops = 0
        self.edge = STOP_HOPS * HOP_S + (HOP_S if self.level < quiet and not self._sunk else VAD_LAG_S)
        return self._contrary_hops >= STOP_HOPS

    def _starts(self, speech: float, quiet: float, caller: float | None) -> bool:
        nearest = caller - DISTANT_DB if caller else quiet
        self._contrary_hops = self._contrary_hops + 1 if self.level > max(quiet + 3, nearest) else 0
        self._since_stop += 1
        self._since_sound = 0 if self._contrary_hops >= START_HOPS else self._since_sound + 1
        lingers = (
            self._since_stop == LINGER_HOPS and self._speech_hops > LINGER_HOPS and speech > (1 + self.threshold) / 2
        )
        self._sunk = lingers and not self.room.talks
        over = self._since_sound if not (self._sunk or self._contrary_hops) else 0
        began = max(self._speech_hops, over + START_HOPS)
        self.edge = min(began, self._since_stop, LOOK_BACK_HOPS) * HOP_S
        return self._sunk or (self._since_sound <= LATE_VAD_HOPS and self._speech_hops > 0)
