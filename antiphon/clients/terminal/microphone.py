"""The user's voice, without what the loudspeaker played."""

from antiphon.audio import Audio, Resampler, join
from antiphon.audio.echo import EchoFilter
from antiphon.audio.hops import HOP, RATE


class Microphone:
    def __init__(self, rate: int) -> None:
        self._filter = EchoFilter()
        self._heard_resampler, self._played_resampler = Resampler(rate, RATE), Resampler(rate, RATE)
        self._heard, self._played = join([]), join([])

    def clean(self, heard: Audio, played: Audio) -> Audio:
        """The two cover the same stretch of the sound card's time."""
        self._heard = join([self._heard, self._heard_resampler.push(heard).samples])
        self._played = join([self._played, self._played_resampler.push(played).samples])
        hops = []
        while len(self._heard) >= HOP:
            self._filter.play(Audio(self._played[:HOP], RATE), queued_s=0)
            hops.append(self._filter.process(self._heard[:HOP].copy()))
            self._heard, self._played = self._heard[HOP:], self._played[HOP:]
        return Audio(join(hops), RATE)
