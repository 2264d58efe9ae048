"""One endless Ogg Opus stream (RFC 3533 and 7845), with nothing held back.

PyAV does the Opus. The pages are made here, because FFmpeg's muxer keeps each one until the next exists, and its
demuxer can only block.
"""

import struct
import zlib
from typing import Literal

import av
import numpy as np

from antiphon.audio import Audio, Resampler, join

RATE = 24000
DECODED_RATE = 48000  # of FFmpeg's decoder, and of Ogg's positions
_HEADER = struct.Struct("<4sBBqIIIB")  # mark, version, flags, position, stream, page number, checksum, segments
_MARK, _FIRST_PAGE, _FULL_SEGMENT = b"OggS", 2, 255
_MAX_PACKET_BYTES = 1 << 20
_MAX_PUSH_S = 60  # two bytes can stand for 120 ms
_TAGS = b"OpusTags" + bytes(8)  # no vendor and no comments
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Writer:
    def __init__(self) -> None:
        self._codec = _codec("libopus", "w")
        self._codec.sample_rate, self._codec.layout, self._codec.format = RATE, "mono", "flt"
        self._codec.open()
        self._resampler = Resampler(RATE, RATE)
        self._pages = self._position = 0
        self._unsent = self._page(bytes(self._codec.extradata or b"")) + self._page(_TAGS)

    def push(self, audio: Audio) -> bytes:
        """A page for each 20 ms that is complete."""
        if audio.rate != self._resampler.source_rate:
            self._resampler = Resampler(audio.rate, RATE)
        data, self._unsent = self._unsent, b""
        if len(samples := self._resampler.push(audio).samples):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], "flt", "mono")
            frame.sample_rate = RATE
            for packet in self._codec.encode(frame):
                self._position += self._codec.frame_size * DECODED_RATE // RATE
                data += self._page(bytes(packet))
        return data

    def _page(self, packet: bytes) -> bytes:
        full, rest = divmod(len(packet), _FULL_SEGMENT)
        body, flags = bytes([_FULL_SEGMENT] * full + [rest]) + packet, 0 if self._pages else _FIRST_PAGE
        fields = _MARK, 0, flags, self._position, 1, self._pages
        self._pages += 1
        return _HEADER.pack(*fields, _checksum(_HEADER.pack(*fields, 0, full + 1) + body), full + 1) + body


class Reader:
    def __init__(self) -> None:
        self._codec = _codec("opus", "r")
        self._mono = av.AudioResampler("flt", "mono", DECODED_RATE)
        self._unread, self._packet = bytearray(), bytearray()

    def push(self, data: bytes) -> Audio:
        """The stream may be cut anywhere. Raises `ValueError` if it is not Ogg Opus."""
        frames, count = [], 0
        for packet in self._packets(data):
            if packet.startswith(b"OpusHead"):
                self._codec.extradata = packet
            elif packet and not packet.startswith(b"OpusTags"):
                try:
                    for both in self._codec.decode(av.Packet(packet)):
                        frames += self._mono.resample(both)
                        count += both.samples
                except av.FFmpegError as error:
                    raise ValueError("not an Opus packet") from error
            if count > _MAX_PUSH_S * DECODED_RATE:
                raise ValueError("too much audio at once")
        return Audio(join(frame.to_ndarray()[0] for frame in frames), DECODED_RATE)

    def _packets(self, data: bytes) -> list[bytes]:
        self._unread += data
        packets = []
        while len(self._unread) >= _HEADER.size:
            mark, *_, segments = _HEADER.unpack_from(self._unread)
            if mark != _MARK or len(self._packet) > _MAX_PACKET_BYTES:
                raise ValueError("not an Ogg page")
            at = _HEADER.size + segments
            sizes = self._unread[_HEADER.size : at]
            if len(self._unread) < at + sum(sizes):
                break
            for size in sizes:
                self._packet += self._unread[at : (at := at + size)]
                if size < _FULL_SEGMENT:
                    packets.append(bytes(self._packet))
                    self._packet.clear()
            del self._unread[:at]
        return packets


def _codec(name: str, mode: Literal["r", "w"]) -> av.AudioCodecContext:
    codec = av.CodecContext.create(name, mode)
    assert isinstance(codec, av.AudioCodecContext)
    return codec


def _checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with the bits in the other order, and with no inversion at either end."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int(f"{mirrored:032b}"[::-1], 2)
