"""The user's voice, without what the loudspeaker played."""

import numpy as np

from antiphon.audio import Audio, Resampler, Samples, join
from antiphon.audio.echo import EchoFilter
from antiphon.audio.hops import HOP, HOPS_PER_SECOND, RATE
from antiphon.clients.playback import AUDIBLE

# The filter has to hear some echo before it cancels any, and a server could take that much for an interruption.
MUTED_HOPS = HOPS_PER_SECOND // 2  # from the call's first sound


class Microphone:
    def __init__(self, rate: int) -> None:
        self._filter = EchoFilter()
        self._heard_resampler, self._played_resampler = Resampler(rate, RATE), Resampler(rate, RATE)
        self._heard, self._played = join([]), join([])
        self._since_first_sound = 0  # in hops

    def clean(self, heard: Audio, played: Audio) -> Audio:
        """The two cover the same stretch of the sound card's time."""
        self._heard = join([self._heard, self._heard_resampler.push(heard).samples])
        self._played = join([self._played, self._played_resampler.push(played).samples])
        hops = []
        while len(self._heard) >= HOP:
            hops.append(self._clean_hop(self._heard[:HOP].copy(), self._played[:HOP]))
            self._heard, self._played = self._heard[HOP:], self._played[HOP:]
        return Audio(join(hops), RATE)

    def _clean_hop(self, heard: Samples, played: Samples) -> Samples:
        self._filter.play(Audio(played, RATE), queued_s=0)
        voice = self._filter.process(heard)
        if self._since_first_sound or played.std() > AUDIBLE:
            self._since_first_sound += 1
        return np.zeros_like(voice) if 0 < self._since_first_sound <= MUTED_HOPS else voice
