"""The microphone's signal, made ready: one rate, no echo, in hops of 10 ms, each known to be voiced or not."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from antiphon.audio import Audio, Resampler, Samples, join
from antiphon.audio.echo import EchoFilter
from antiphon.audio.hops import HOP, HOP_S, RATE
from antiphon.dialogue.hearing.voicing import Voicing
from antiphon.engines.vad import VoiceDetector

BLOCK_S = 0.25  # of input between chances for other calls to run
RECENT_HOPS = 300
TELEPHONE_RATE = 8000
INPUT_LAG_S = 0.25  # by which the microphone's signal may trail the wall clock; beyond that, it was switched off


class Ear:
    def __init__(self, vad: VoiceDetector) -> None:
        self.voicing, self.echo = Voicing(vad.open()), EchoFilter()
        self.recent: deque[Samples] = deque(maxlen=RECENT_HOPS)
        self._hops = 0
        self._made_up_s = 0.0
        self._microphone, self._loudspeaker = Resampler(RATE, RATE), Resampler(RATE, RATE)
        self._rest: Samples = np.zeros(0, np.float32)

    @property
    def now(self) -> float:
        return self._hops * HOP_S

    @property
    def client_time(self) -> float:
        return max(0.0, self.now - self._made_up_s)

    def made_up_silence(self, seconds: float) -> Audio:
        """To stand in for late input. The client's own count of its audio does not include it."""
        self._made_up_s += seconds
        return Audio.silence(seconds, self._microphone.source_rate)

    def hops(self, audio: Audio) -> Iterator[Samples]:
        if audio.rate != self._microphone.source_rate:
            self._microphone = Resampler(audio.rate, RATE)
            self.voicing.narrowband = audio.rate <= TELEPHONE_RATE
        samples = self._microphone.push(audio).samples
        self._rest = join([self._rest, samples]) if len(self._rest) else samples
        while len(self._rest) >= HOP:
            hop = self.echo.process(self._rest[:HOP].astype(np.float32), self.voicing.room.level)
            self._rest = self._rest[HOP:]
            self._hops += 1
            self.recent.append(hop)
            yield hop

    def expect_echo_of(self, audio: Audio, queued_s: float) -> None:
        if audio.rate != self._loudspeaker.source_rate:
            self._loudspeaker = Resampler(audio.rate, RATE)
        self.echo.play(self._loudspeaker.push(audio), queued_s and queued_s + INPUT_LAG_S)
