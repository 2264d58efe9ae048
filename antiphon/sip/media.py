"""One call's RTP sockets, and whom they listen to."""

import asyncio
import contextlib
import itertools
import socket
import struct
from collections.abc import Callable

from aiortp.codecs import get_codec
from aiortp.packet import RtpPacket, is_rtcp

from antiphon.audio import Audio, Samples
from antiphon.errors import CallError
from antiphon.sip import udp
from antiphon.sip.inflow import Inflow
from antiphon.sip.outflow import Outflow
from antiphon.sip.sdp import Remote
from antiphon.sip.udp import Address

MAX_PAYLOAD = 1600  # 200 ms


class NoPort(CallError):
    pass


class Ports:
    """Even ports for RTP, each with the next for RTCP. They are taken in turn, so a call gets no stray packets."""

    def __init__(self, first: int, last: int) -> None:
        self.evens = range(first + first % 2, last, 2)
        self._turns = itertools.cycle(self.evens)

    def bind(self, host: str) -> tuple[socket.socket, socket.socket]:
        for port in itertools.islice(self._turns, len(self.evens)):
            with contextlib.suppress(OSError), contextlib.ExitStack() as undo:
                pair = undo.enter_context(udp.bound((host, port))), udp.bound((host, port + 1))
                undo.pop_all()
                return pair
        raise NoPort("no port is free for the audio")


class Media:
    def __init__(self, peer_host: str, count_refusal: Callable[[str], None]) -> None:
        self.remote: Remote | None = None
        self.codec = self.rate = 0  # the rate is that of the first codec, and stays if the codec changes
        self._peer_host, self._count_refusal = peer_host, count_refusal
        self._sockets: list[asyncio.DatagramTransport] = []
        self._latched: Address | None = None
        self._source: int | None = None
        self._inflow: Inflow | None = None
        self._outflow: Outflow

    async def open(self, host: str, ports: Ports) -> int:
        with contextlib.ExitStack() as undo:
            rtp, rtcp = map(undo.enter_context, ports.bind(host))
            for sock in (rtp, rtcp):
                self._sockets.append(await udp.receiving(sock, self._receive))
            undo.pop_all()
        return int(rtp.getsockname()[1])

    def agree(self, remote: Remote) -> None:
        if not self.remote or self.codec not in remote.codecs:
            self.codec = remote.codecs[0]
        if not self.remote:
            self.rate = get_codec(self.codec).sample_rate
            self._outflow = Outflow(self.codec, self.rate, self._send_packet)
        elif remote.address != self.remote.address:
            self._latched = None
        self.remote = remote
        self._outflow.use(self.codec, remote.keys_type)
        if self._inflow:
            self._inflow.note_life()

    def listen(self, heard: Callable[[Audio], None], pressed: Callable[[str], None]) -> None:
        self._inflow = Inflow(self.codec, self.rate, heard, pressed)

    def send(self, frame: Samples) -> None:
        self._outflow.push(Audio(frame, self.rate))

    def press(self, key: str) -> None:
        self._outflow.press(key)

    def close(self) -> None:
        if self._inflow:
            self._inflow.close()
        while self._sockets:
            self._sockets.pop().close()
        self._inflow = None

    def _send_packet(self, data: bytes) -> None:
        if self._sockets and self.remote and not self.remote.holds:
            self._sockets[0].sendto(data, self._latched or self.remote.address)

    def _receive(self, data: bytes, source: Address) -> None:
        if not (self.remote and self._inflow):
            return
        if source[0] not in (self.remote.address[0], self._peer_host):
            self._count_refusal("rtp_stranger")
        elif is_rtcp(data):
            self._inflow.note_life()
        elif data and data[0] > 3:  # or it is a keep-alive: empty, zeros or STUN (RFC 6263)
            self._on_rtp(data, source, self.remote, self._inflow)

    def _on_rtp(self, data: bytes, source: Address, remote: Remote, inflow: Inflow) -> None:
        try:
            packet = RtpPacket.parse(data)
        except (ValueError, struct.error):
            self._count_refusal("rtp_malformed")
            return
        is_key = packet.payload_type == remote.keys_type
        if not 4 * is_key <= len(packet.payload) <= MAX_PAYLOAD:
            self._count_refusal("rtp_malformed")
        # Symmetric RTP. The first stream is kept, and followed if a NAT moves it; only the described port outranks it.
        elif self._latched in (None, source) or source == remote.address or packet.ssrc == self._source:
            self._latched, self._source = source, packet.ssrc
            inflow.push(packet, is_key=is_key)
        else:
            self._count_refusal("rtp_stranger")
