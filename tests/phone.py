"""A client wired straight to a connection. It holds every event that it gets to the types of OpenAI's SDK."""

import asyncio
import base64
import contextlib
import json

import numpy as np
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

from antiphon.audio import Audio, join
from antiphon.audio.codecs import CODECS
from antiphon.dialogue.options import Options
from antiphon.dialogue.program import Program
from antiphon.server.realtime import Connection, Terms
from antiphon.server.realtime.session import Session
from tests import scripted
from tests.scripted import RATE

FRAME_S = 0.02
SERVER_EVENT = TypeAdapter(RealtimeServerEvent)


class Phone:
    def __init__(self, engines, options, pool, lease, own_events, program):
        self.engines, self.codec = engines, CODECS["audio/pcm"]
        self.events, self.invalid = [], []
        self.played = []  # the loudspeaker's signal, a frame for each one sent
        self.echo_gain, self.echo_delay_s = 0.0, 0.25
        self._queued = join([])
        self._began = asyncio.get_running_loop().time()
        self._noise = np.random.default_rng(1)
        self.timeline, self.tape = [], []
        session = Session.initial(options)
        outlets = self.timeline.append, lambda *sound: self.tape.append(sound), list
        terms = Terms(options, session, pool, lease, *outlets, own_events=own_events, program=program or Program())
        self.connection = Connection(terms, self._receive)

    @property
    def now(self):
        return asyncio.get_running_loop().time() - self._began

    def _receive(self, event):
        text = json.dumps(event)
        try:
            if not event["type"].startswith("antiphon."):
                SERVER_EVENT.validate_json(text)
        except ValueError:
            self.invalid.append(event)
        self.events.append(json.loads(text) | {"at": self.now})
        if event["type"] == "response.output_audio.delta":
            self._queued = join([self._queued, self.codec.decode(base64.b64decode(event["delta"])).samples])
        elif event["type"] == "input_audio_buffer.speech_started":
            self.flush_loudspeaker()

    def flush_loudspeaker(self):
        self._queued = join([])

    async def send(self, kind, /, **fields):
        await self.connection.receive(json.dumps({"type": kind, **fields}))

    async def update(self, **session):
        await self.send("session.update", session={"type": "realtime", **session})

    async def detect_turns(self, detection):
        await self.update(audio={"input": {"turn_detection": detection}})

    async def use_format(self, name):
        self.codec = CODECS[name]
        await self.update(audio={"input": {"format": {"type": name}}, "output": {"format": {"type": name}}})

    async def append(self, samples):
        """All at once; `samples` are at the codec's rate."""
        data = self.codec.encode(Audio(samples, self.codec.rate))
        await self.send("input_audio_buffer.append", audio=base64.b64encode(data).decode())

    async def stream(self, samples):
        """At the clock's pace, while the loudspeaker plays."""
        samples, size = (
            Audio(join([samples]), RATE).resampled(self.codec.rate).samples,
            round(FRAME_S * self.codec.rate),
        )
        for start in range(0, len(samples), size):
            await asyncio.sleep(FRAME_S)
            frame = self._noise.normal(0, 1e-4, size)
            frame[: len(samples) - start] += samples[start : start + size]
            out, self._queued = self._queued[:size], self._queued[size:]
            self.played.append(np.pad(out, (0, size - len(out))))
            if len(self.played) > (delay := round(self.echo_delay_s / FRAME_S)) and self.echo_gain:
                frame += self.echo_gain * self.played[-1 - delay]
            await self.append(join([frame]))

    async def say(self, text, **how):
        await self.stream(self.engines.asr.speech(text, **how))

    async def wait(self, seconds):
        await self.stream(np.zeros(round(seconds * RATE)))

    async def until(self, kind, count=1, patience=60):
        limit = self.now + patience
        while len(self.of(kind)) < count:
            assert self.now < limit, f"no {kind}; the last events were {self.kinds[-5:]}"
            await self.wait(FRAME_S)
        return self.of(kind)[count - 1]

    async def type(self, text):
        item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
        await self.send("conversation.item.create", item=item)

    def of(self, kind):
        return [event for event in self.events if event["type"].endswith(kind)]

    @property
    def kinds(self):
        return [event["type"] for event in self.events]

    @property
    def outcomes(self):
        return [event["response"]["status"] for event in self.of("response.done")]

    @property
    def conversation(self):
        """The roles and texts that a client which follows the events ends up with."""
        items = {}
        for event in self.events:
            if event["type"] == "conversation.item.added":
                items[event["item"]["id"]] = [None, None]
            elif event["type"] == "conversation.item.done" and event["item"]["type"] == "message":
                (part,) = event["item"]["content"]
                items[event["item"]["id"]] = [event["item"]["role"], part.get("transcript", part.get("text"))]
            elif event["type"].endswith("transcription.completed"):
                items[event["item_id"]][1] = event["transcript"]
            elif event["type"] == "conversation.item.deleted":
                items.pop(event["item_id"], None)
        return [(role, text) for role, text in items.values() if text]

    def loudness(self, start=0.0, end=None):
        """The loudspeaker's level in each frame. Times hold only while the phone streams without a break."""
        frames = self.played[round(start / FRAME_S) : end and round(end / FRAME_S)]
        return np.array([frame.std() for frame in frames])


@contextlib.asynccontextmanager
async def calling(engines=None, own_events=False, others=(), program=None, **options):
    engines, options = engines or scripted.engines(), Options(**options)
    async with scripted.pool(engines, others, options.language) as pool:
        phone = Phone(engines, options, pool, await pool.lease(pool.defaults), own_events, program)
        try:
            yield phone
        finally:
            await phone.connection.close()
            await asyncio.sleep(0.001)
    assert not phone.invalid
    started, ended = ([event["response"]["id"] for event in phone.of(f"response.{end}")] for end in ("created", "done"))
    assert sorted(started) == sorted(ended)
    assert not getattr(engines.llm, "open_generations", 0)
