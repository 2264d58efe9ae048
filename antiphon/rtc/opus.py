"""Opus in RTP (RFC 7587), mono, in frames of 20 ms."""

import contextlib
from fractions import Fraction

import av
import numpy as np

from antiphon.audio import Audio, Samples, join

CLOCK = 48_000  # of its timestamps, whatever the audio's rate
RATE = 24_000
FRAME_S = 0.02
FRAME = round(FRAME_S * RATE)
CONCEALED_S = 0.1  # of a gap; the rest is silence
LONGEST_GAP_S = 0.4  # a longer one is a microphone that was off, which the call's own clock allows for
_STAMPS = 1 << 32


class Encoder:
    def __init__(self) -> None:
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.sample_rate, self._codec.layout, self._codec.format = RATE, "mono", "flt"
        self._codec.bit_rate, self._codec.time_base = 32_000, Fraction(1, RATE)
        # Each packet carries a coarse copy of the one before, from which a browser repairs a loss.
        self._codec.options = {"application": "voip", "fec": "1", "packet_loss": "5", "compression_level": "5"}
        self._frames = 0

    def encode(self, samples: Samples) -> "av.Packet[av.AudioStream]":
        """One frame at `RATE`."""
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, self._frames * FRAME
        (packet,) = self._codec.encode(frame)
        packet.pts, packet.time_base = frame.pts, self._codec.time_base
        self._frames += 1
        return packet


class Decoder:
    """Fills in for lost packets, so that its output keeps the sender's time."""

    def __init__(self) -> None:
        self._codec = av.CodecContext.create("libopus", "r")
        self._codec.sample_rate, self._codec.layout = CLOCK, "mono"
        self._expected: int | None = None
        self._lost_frame = b""

    def decode(self, timestamp: int, payload: bytes) -> Audio:
        """Packets must come in order."""
        gap = 0 if self._expected is None else (timestamp - self._expected) % _STAMPS
        filler, samples = self._conceal(gap if gap <= LONGEST_GAP_S * CLOCK else 0), self._samples(payload)
        self._expected = (timestamp + len(samples)) % _STAMPS
        if len(samples):
            # A frame of no bytes, after the first byte's settings, asks the decoder to conceal (RFC 6716, 3.2.1).
            self._lost_frame = bytes([payload[0] & 0xFC])
        return Audio(join([filler, samples]), CLOCK)

    def _conceal(self, count: int) -> Samples:
        made = join([])
        while len(made) < min(count, CONCEALED_S * CLOCK) and len(more := self._samples(self._lost_frame)):
            made = join([made, more])
        return np.pad(made[:count], (0, max(0, count - len(made))))

    def _samples(self, payload: bytes) -> Samples:
        with contextlib.suppress(av.FFmpegError):  # a broken packet is a lost one
            if payload:  # an empty one would end the decoder
                return join(frame.to_ndarray()[0] / 32768 for frame in self._codec.decode(av.Packet(payload)))
        return join([])
