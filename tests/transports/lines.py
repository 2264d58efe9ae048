"""For tests of telephone lines. A `Handset` is on a `Leg` with no socket between them, and G.711 both ways."""

import asyncio
import contextlib
import re

import numpy as np

from antiphon.audio import Audio, join
from antiphon.audio.codecs import CODECS
from antiphon.dialogue.program import Program
from antiphon.metrics.prometheus import Series
from antiphon.server.admission import Admission, Applicant
from antiphon.server.phone.leg import FRAME_S, LEAD_S, Leg
from antiphon.settings import Settings
from tests import scripted

PCMU = CODECS["audio/pcmu"]
FRAME = round(FRAME_S * PCMU.rate)


def through_g711(samples):
    return PCMU.decode(PCMU.encode(Audio(join([samples]), PCMU.rate)))


def spoken(engines, text, rate=PCMU.rate, **how):
    return Audio(engines.asr.speech(text, **how), scripted.RATE).resampled(rate).samples


def sounding_s(samples):
    """For how long there is sound in samples at 8 kHz."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    return np.count_nonzero(frames.std(1) > 0.003) * FRAME_S


def said(call):
    return [turn.text for turn in call.turns]


def answered_calls(server):
    """A list that gets the handle of each call."""
    calls = []

    async def note(call):
        calls.append(call)

    server.gateway.admission.program = Program(on_start=[note])
    return calls


def refusals(server):
    counts = re.findall(r'refusals_total{reason="(\w+)"} (\d+)', server.gateway._series.render()[0].decode())
    return {reason: int(count) for reason, count in counts if int(count)}


class Handset:
    def __init__(self, engines):
        self.engines, self.played = engines, []
        self.leg = Leg(PCMU.rate, lambda frame: self.played.append(through_g711(frame).samples))
        self.echo_gain, self.echo_frames = 0.0, 1
        self.call = self.carrying = None

    async def stream(self, samples):
        for start in range(0, len(samples), FRAME):
            await asyncio.sleep(FRAME_S)
            frame = np.zeros(FRAME)
            frame[: len(samples) - start] = samples[start : start + FRAME]
            if self.echo_gain and len(self.played) > self.echo_frames:
                frame += self.echo_gain * self.played[-1 - self.echo_frames]
            self.leg.heard(through_g711(frame))

    async def say(self, text, **how):
        await self.stream(spoken(self.engines, text, **how))

    async def wait(self, seconds):
        await self.stream(np.zeros(round(seconds * PCMU.rate)))

    async def press(self, keys):
        for key in keys:
            self.leg.pressed(key)
            await self.wait(0.3)

    @property
    def heard_s(self):
        return sounding_s(join(self.played))

    @property
    def said(self):
        return said(self.call)


@contextlib.asynccontextmanager
async def ringing(tools=None, number="", telephone=None, **settings):
    handset = Handset(scripted.engines())

    async def note(call):
        handset.call = call

    admission = Admission(Settings(**settings), Series(1))
    admission.program = Program(tools or {}, on_start=[note])
    applicant = Applicant(None, lead_s=LEAD_S, number=number, telephone=telephone)
    async with scripted.pool(handset.engines) as admission.pool, admission.admit(applicant) as terms:
        handset.carrying = asyncio.create_task(handset.leg.carry(terms))
        await handset.wait(0.1)
        try:
            yield handset
        finally:
            handset.leg.ended.set()
            await (await handset.carrying)
