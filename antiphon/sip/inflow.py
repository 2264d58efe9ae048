"""RTP packets to unbroken audio. A packet in order is passed on at once, and what is missing is filled in."""

import asyncio
from collections.abc import Callable

from aiortp.codecs import get_codec
from aiortp.dtmf import DtmfReceiver
from aiortp.packet import RtpPacket
from aiortp.plc import PcmConcealer

from antiphon.audio import Audio, Resampler, decibels
from antiphon.rtc.reorder import Reorder
from antiphon.sip import pcm
from antiphon.sip.sdp import CLOCK, CODECS

LATE_S = 0.06  # a packet this overdue is not waited for: the sender may be suppressing silence
FILL_S = 0.02
LONGEST_FILL_S = 45.0  # with no sign of life; then the audio stops, and the line counts as dead
LONGEST_GAP_S = 0.5  # a timestamp that jumps further than this beyond the wall clock is a new start
QUIET_DB = -45

_WRAP = 1 << 32


class _Decoder:
    def __init__(self, payload_type: int, rate: int) -> None:
        self.payload_type, self._codec = payload_type, get_codec(payload_type)
        self._rate = self._codec.sample_rate
        self._concealer, self._resampler = PcmConcealer(self._rate), Resampler(self._rate, rate)

    def decode(self, payload: bytes) -> Audio:
        self._concealer.update(data := self._codec.decode(payload))
        return self._resampler.push(pcm.to_audio(data, self._rate))

    def conceal(self, ticks: int) -> Audio:
        return self._resampler.push(pcm.to_audio(self._concealer.conceal(ticks * self._rate // CLOCK), self._rate))


class Inflow:
    def __init__(self, codec: int, rate: int, heard: Callable[[Audio], None], pressed: Callable[[str], None]) -> None:
        self._rate, self._heard = rate, heard
        self._decoder, self._keys = _Decoder(codec, rate), DtmfReceiver(lambda key, _: pressed(key))
        self._loop = asyncio.get_running_loop()
        self._source: int | None = None
        self._reorder: Reorder[tuple[RtpPacket, bool]] = Reorder()
        self._next: int | None = None  # the timestamp that would follow with no gap
        self._ahead = 0  # ticks filled in by the wall clock, which no timestamp has accounted for yet
        self._alive_at = self._filled_to = self._last_fill = self._loop.time()
        self._since_fill_s = 0.0  # of audio passed on
        self._timer = self._loop.call_later(LATE_S, self._fill)

    def push(self, packet: RtpPacket, *, is_key: bool) -> None:
        self.note_life()
        if packet.ssrc != self._source:
            self._source, self._reorder, self._next = packet.ssrc, Reorder(), None
        for due, key in self._reorder.push(packet.sequence_number, (packet, is_key)):
            if key:
                self._keys.handle_packet(due)
            elif due.payload_type in CODECS and due.payload:
                self._play(due)

    def note_life(self) -> None:
        self._alive_at = self._loop.time()

    def close(self) -> None:
        self._timer.cancel()

    def _play(self, packet: RtpPacket) -> None:
        ticks, now = len(packet.payload), self._loop.time()
        if (waited_s := now - self._last_fill) > LATE_S:
            # Only a burst of late packets puts us ahead. With none, the sender's clock stood still, as some do on hold.
            self._ahead = min(self._ahead, max(0, ticks + round((self._since_fill_s - waited_s) * CLOCK)))
        gap = _WRAP if self._next is None else (packet.timestamp - self._next) % _WRAP
        if gap > self._ahead + LONGEST_GAP_S * CLOCK:
            gap = self._ahead = 0
        if gap > self._ahead:
            self._pass_on(self._decoder.conceal(gap - self._ahead))
        self._ahead, self._next = max(0, self._ahead - gap), packet.timestamp + ticks
        if packet.payload_type != self._decoder.payload_type:
            self._decoder = _Decoder(packet.payload_type, self._rate)
        audio = self._decoder.decode(packet.payload)
        # Packets that were only delayed are still heard. The time that was filled in for them comes out of a pause.
        if self._ahead >= ticks and audio.seconds and decibels(audio.samples) < QUIET_DB:
            self._ahead -= ticks
        else:
            self._pass_on(audio)
        self._filled_to = now
        self._timer.cancel()
        self._timer = self._loop.call_later(ticks / CLOCK + LATE_S, self._fill)

    def _fill(self) -> None:
        now = self._loop.time()
        ticks = round((now - self._filled_to) * CLOCK)
        self._filled_to += ticks / CLOCK
        if now - self._alive_at < LONGEST_FILL_S:
            self._ahead += ticks
            self._pass_on(self._decoder.conceal(ticks))
            self._last_fill, self._since_fill_s = now, 0.0
        self._timer = self._loop.call_later(FILL_S, self._fill)

    def _pass_on(self, audio: Audio) -> None:
        if audio.seconds:
            self._since_fill_s += audio.seconds
            self._heard(audio)
