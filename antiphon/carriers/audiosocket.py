"""Asterisk's AudioSocket: https://docs.asterisk.org/Configuration/Channel-Drivers/AudioSocket/"""

import asyncio
import struct
from dataclasses import dataclass

from antiphon.audio import Audio
from antiphon.audio.codecs import Codec

HANG_UP, UUID, KEY, ERROR = 0x00, 0x01, 0x03, 0xFF
USUAL_RATE = 8000
RATES = dict(enumerate([USUAL_RATE, 12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000], 0x10))  # by kind

_KINDS = {rate: kind for kind, rate in RATES.items()}
_HEADER = struct.Struct(">BH")


@dataclass(frozen=True)
class Packet:
    kind: int
    payload: bytes = b""

    @classmethod
    def of(cls, audio: Audio) -> "Packet":
        return cls(_KINDS[audio.rate], _pcm(audio.rate).encode(audio))

    @classmethod
    async def read(cls, reader: asyncio.StreamReader) -> "Packet":
        """A lost connection reads as a hang-up."""
        try:
            kind, length = _HEADER.unpack(await reader.readexactly(_HEADER.size))
            return cls(kind, await reader.readexactly(length))
        except (asyncio.IncompleteReadError, OSError):
            return cls(HANG_UP)

    @property
    def ends_call(self) -> bool:
        return self.kind in (HANG_UP, ERROR)

    def audio(self) -> Audio | None:
        whole = self.kind in RATES and len(self.payload) % 2 == 0
        return _pcm(RATES[self.kind]).decode(self.payload) if whole else None

    def write(self, writer: asyncio.StreamWriter) -> None:
        """In one piece: Asterisk ends the call if it waits 5 ms for the rest of a packet."""
        if not writer.is_closing():
            writer.write(_HEADER.pack(self.kind, len(self.payload)) + self.payload)


def hang_up(writer: asyncio.StreamWriter) -> None:
    Packet(HANG_UP).write(writer)
    writer.transport.abort()  # `close` would wait for good on a peer that has stopped reading


def _pcm(rate: int) -> Codec:
    return Codec(rate, 2, "PCM_16")
