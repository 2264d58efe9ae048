"""A scripted Realtime server behind an in-memory socket. It takes any loud frame for speech and replies with a tone."""

import asyncio
import base64
import json
from dataclasses import dataclass, field

import numpy as np
from websockets.exceptions import ConnectionClosedError

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS
from antiphon.clients import websocket

PCM = CODECS["audio/pcm"]
URL = "ws://127.0.0.1:1/v1/realtime"
SPEECH_STARTED = "input_audio_buffer.speech_started"
TRANSCRIBED = "conversation.item.input_audio_transcription.completed"


def tone(seconds, rate=24_000):
    return Audio((0.3 * np.sin(2 * np.pi * 400 * np.arange(round(seconds * rate)) / rate)).astype(np.float32), rate)


def speech(*seconds, rate=16_000):
    """Alternate tones and pauses of these lengths, with 0.3 s of silence at either end."""
    parts = [(Audio.silence if index % 2 else tone)(length, rate).samples for index, length in enumerate(seconds)]
    return Audio(np.pad(np.concatenate(parts), round(0.3 * rate)), rate)


@dataclass
class Peer:
    """Stands in for a socket. It sends only what a test emits, unless it has a `gap_s`."""

    gap_s: float | None = None  # of silence before it replies
    reply_s: float = 1.0
    lead_s: float = 0.1
    yields_after_s: float = 0.1  # of speech over its reply
    max_turns: float = float("inf")  # it is deaf after these
    reply_text: str = "Hello there."
    drops_at_s: float = float("inf")
    ending: Exception = field(default_factory=lambda: ConnectionClosedError(None, None))
    received: list = field(default_factory=list)
    frame_times: list = field(default_factory=list)

    def __post_init__(self):
        self._outbox = asyncio.Queue()
        self._reply = None
        self._turns = self._loud_frames = self._quiet_frames = 0
        self._in_turn = False

    def emit(self, kind, **fields):
        self._outbox.put_nowait(json.dumps({"type": kind, **fields}))

    def emit_audio(self, item_id, seconds):
        self.emit(
            "response.output_audio.delta", item_id=item_id, delta=base64.b64encode(PCM.encode(tone(seconds))).decode()
        )

    def drop(self):
        self._outbox.put_nowait(None)

    async def recv(self):
        if (message := await self._outbox.get()) is None:
            raise self.ending
        return message

    async def close(self):
        if self._reply:
            self._reply.cancel()

    async def send(self, message):
        event = json.loads(message)
        if event["type"] == "input_audio_buffer.append":
            self.frame_times.append(asyncio.get_running_loop().time())
            if len(self.frame_times) * 0.02 >= self.drops_at_s:
                self.drop()
            elif self.gap_s is not None and self._turns < self.max_turns:
                self._hear(loud=PCM.decode(base64.b64decode(event["audio"])).samples.std() > 0.01)
            return
        self.received.append(event)
        if event["type"] == "session.update":
            self.emit("session.updated")

    def _hear(self, loud):
        self._loud_frames = self._loud_frames + 1 if loud else 0
        self._quiet_frames = 0 if loud else self._quiet_frames + 1
        replying = self._reply and not self._reply.done()
        if loud and not self._in_turn and (not replying or self._loud_frames >= round(self.yields_after_s * 50)):
            self._in_turn = True
            self.emit(SPEECH_STARTED)
            if replying:
                self._reply.cancel()
                self.emit("response.done", response={"id": f"response{self._turns}", "status": "cancelled"})
        if self._in_turn and self._quiet_frames >= round(self.gap_s * 50):
            self._in_turn = False
            self._turns += 1
            self._reply = asyncio.create_task(self._speak(self._turns))

    async def _speak(self, turn):
        self.emit(TRANSCRIBED, item_id=f"user{turn}", transcript=f"Question {turn}?")
        self.emit("response.created", response={"id": f"response{turn}"})
        self.emit("response.output_audio_transcript.delta", item_id=f"agent{turn}", delta=self.reply_text)
        self.emit_audio(f"agent{turn}", self.lead_s)
        for _ in range(round((self.reply_s - self.lead_s) / 0.1)):
            self.emit_audio(f"agent{turn}", 0.1)
            await asyncio.sleep(0.1)
        self.emit("response.done", response={"id": f"response{turn}", "status": "completed"})


def answer_calls(monkeypatch, **behaviour):
    """Have a new peer answer each call; they are added to the returned list."""
    peers = []

    async def connect(url, **options):
        peers.append(Peer(**behaviour))
        return peers[-1]

    monkeypatch.setattr(websocket, "connect", connect)
    return peers
