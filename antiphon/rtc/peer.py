"""One end of a WebRTC call: one line of Opus each way. All that reaches into aiortc's private parts is here."""

import asyncio
import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import av
from aioice.ice import get_host_addresses
from aiortc import MediaStreamTrack, RTCBundlePolicy, RTCConfiguration, RTCIceServer, RTCPeerConnection, RTCRtpSender
from aiortc.rtp import RtpPacket

from antiphon.audio import Audio, Samples
from antiphon.rtc import opus
from antiphon.rtc.reorder import Reorder

CHANNEL = "oai-events"
LOOPBACK = "127.0.0.1"
SILENT_FOR_S, CHECK_EVERY_S = 11, 1  # even a muted peer sends a report every 7.5 s; ICE itself would wait 30 s
UNSENT_FRAMES = 10


def interface_addresses() -> list[str]:
    return get_host_addresses(use_ipv4=True, use_ipv6=True)


class Peer:
    def __init__(self, ice_servers: Sequence[RTCIceServer], on_audio: Callable[[Audio], None]) -> None:
        # With None for its servers, aiortc would ask Google's.
        self.connection = RTCPeerConnection(
            RTCConfiguration(list(ice_servers), bundlePolicy=RTCBundlePolicy.MAX_BUNDLE)
        )
        self._track, self._encoder = _Outlet(), opus.Encoder()
        self._line = self.connection.addTransceiver(self._track, "sendrecv")
        codecs = RTCRtpSender.getCapabilities("audio").codecs
        self._line.setCodecPreferences([codec for codec in codecs if codec.mimeType.lower() == "audio/opus"])
        # aiortc's own buffer always holds 80 ms, and 320 ms after a loss.
        vars(self._line.receiver)["_RTCRtpReceiver__jitter_buffer"] = _Inlet(on_audio)
        self._changed = asyncio.Event()
        self.connection.on("connectionstatechange", self._changed.set)

    async def describe(self, addresses: Sequence[str]) -> str:
        """The offer or the answer, with a candidate on each of these addresses. aiortc never offers loopback."""
        for line in self.connection.getTransceivers():
            if line is not self._line:
                line.direction = "inactive"  # or what nobody reads would pile up
        ice = self._line.sender.transport.transport.iceGatherer._connection
        gather = functools.partial(ice.get_component_candidates, addresses=list(addresses))
        vars(ice)["get_component_candidates"] = lambda component, addresses: gather(component)
        await self.connection.setLocalDescription()
        return self.connection.localDescription.sdp

    def send(self, frame: Samples) -> None:
        """One frame at `opus.RATE`, which goes out at once: the pace is the caller's."""
        with contextlib.suppress(asyncio.QueueFull):
            self._track.packets.put_nowait(self._encoder.encode(frame))

    async def connected(self) -> bool:
        while self.connection.connectionState in ("new", "connecting"):
            self._changed.clear()
            await self._changed.wait()
        return self.connection.connectionState == "connected"

    async def gone(self) -> None:
        """Returns when the other end has closed, or has sent nothing for too long."""
        count, silent_s = -1, 0
        while self.connection.connectionState == "connected" and silent_s < SILENT_FOR_S:
            self._changed.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), CHECK_EVERY_S)
            reports = (await self._line.receiver.getStats()).values()
            before, count = count, sum(report.packetsReceived for report in reports if report.type == "transport")
            silent_s = silent_s + CHECK_EVERY_S if count == before else 0

    async def close(self) -> None:
        await self.connection.close()


class _Outlet(MediaStreamTrack):
    """It gives packets, not frames, which aiortc would encode on the loop's shared threads."""

    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self.packets: asyncio.Queue[av.Packet[Any]] = asyncio.Queue(UNSENT_FRAMES)

    async def recv(self) -> "av.Packet[Any]":
        return await self.packets.get()


class _Inlet:
    """Stands in for aiortc's jitter buffer, and keeps the packets."""

    def __init__(self, on_audio: Callable[[Audio], None]) -> None:
        self._on_audio, self._decoder = on_audio, opus.Decoder()
        self._reorder: Reorder[RtpPacket] = Reorder()

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[object]]:
        for due in self._reorder.push(packet.sequence_number, packet):
            if due.payload:  # padding takes a number and no time
                self._on_audio(self._decoder.decode(due.timestamp, due.payload))
        return False, []
