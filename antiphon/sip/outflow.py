"""Audio and keys to RTP packets, one for each frame of 20 ms."""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable

from aiortp.codecs import get_codec
from aiortp.dtmf import DTMF_EVENTS, DtmfEvent
from aiortp.packet import RtpPacket

from antiphon.audio import Audio, Resampler
from antiphon.sip import pcm
from antiphon.sip.sdp import CLOCK

FRAME_TICKS = 160
PAUSE_S = 0.5  # with no frame, as on hold; the timestamps then skip as much
KEY_FRAMES, BETWEEN_KEYS_FRAMES = 5, 3
KEY_VOLUME = 10  # dB below the line's reference level


class Outflow:
    def __init__(self, codec: int, rate: int, send: Callable[[bytes], None]) -> None:
        self._rate, self._send = rate, send
        self._source, self._number, self._timestamp = secrets.randbits(32), secrets.randbits(15), secrets.randbits(31)
        self._sent_at: float | None = None
        self._key_frames: deque[DtmfEvent | None] = deque()
        self._key_began = 0
        self.use(codec, None)

    def use(self, codec: int, keys_type: int | None) -> None:
        self._keys_type = keys_type
        if self._sent_at is None or codec != self._payload_type:
            self._payload_type: int = codec
            self._codec, self._unsent = get_codec(codec), b""
            self._resampler = Resampler(self._rate, self._codec.sample_rate)

    def press(self, key: str) -> None:
        """RFC 4733, 2.5.1: the duration grows with each packet, and the last is sent three times."""
        for frame in (*range(1, KEY_FRAMES), *[KEY_FRAMES] * 3):
            self._key_frames.append(DtmfEvent(DTMF_EVENTS[key], frame == KEY_FRAMES, KEY_VOLUME, frame * FRAME_TICKS))
        self._key_frames += [None] * BETWEEN_KEYS_FRAMES

    def push(self, audio: Audio) -> None:
        self._unsent += self._codec.encode(pcm.to_bytes(self._resampler.push(audio)))
        while len(self._unsent) >= FRAME_TICKS:
            payload, self._unsent = self._unsent[:FRAME_TICKS], self._unsent[FRAME_TICKS:]
            self._send_frame(payload)

    def _send_frame(self, payload: bytes) -> None:
        now, first = asyncio.get_running_loop().time(), self._sent_at is None
        if self._sent_at is not None and now - self._sent_at > PAUSE_S:
            self._timestamp += round((now - self._sent_at) * CLOCK) - FRAME_TICKS
            first = True
        payload_type, timestamp = self._payload_type, self._timestamp
        if self._key_frames and (key := self._key_frames.popleft()) and self._keys_type:
            if first := key.duration == FRAME_TICKS:
                self._key_began = timestamp
            payload_type, timestamp, payload = self._keys_type, self._key_began, key.serialize()
        packet = RtpPacket(payload_type, first, self._number & 0xFFFF, timestamp & 0xFFFFFFFF, self._source, payload)
        self._send(packet.serialize())
        self._sent_at, self._number, self._timestamp = now, self._number + 1, self._timestamp + FRAME_TICKS
