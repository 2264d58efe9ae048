"""Offers and answers (RFC 3264) for one stream of audio."""

import ipaddress
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from aiosipua import ConnectionData, MediaDescription, Origin, SdpMessage, SipMessage, parse_sdp, serialize_sdp

from antiphon.errors import CallError
from antiphon.sip.udp import Address

CLOCK = 8000  # of all three codecs, each of which makes one byte a tick; G.722's tick is two samples
CODECS = {9: "G722", 0: "PCMU", 8: "PCMA"}  # by payload type, in the order that we offer them
CONTENT_TYPE = {"Content-Type": "application/sdp"}

_KEYS_TYPE = 101
_MIRRORED = {"sendrecv": "sendrecv", "sendonly": "recvonly", "recvonly": "sendonly", "inactive": "inactive"}


class Unacceptable(CallError):
    def __init__(self) -> None:
        super().__init__("the far end has no unencrypted G.711 or G.722 audio")


@dataclass(frozen=True)
class Remote:
    """What the far end's description asks for."""

    address: Address
    codecs: list[int]  # that we have too, in its order
    keys_type: int | None  # the payload type of RFC 4733 events
    direction: str
    streams: list[MediaDescription]
    place: int  # of our stream among them

    @property
    def holds(self) -> bool:
        return self.direction in ("sendonly", "inactive")


def read(message: SipMessage, peer_host: str) -> Remote:
    try:
        description = parse_sdp(message.text)
    except ValueError:
        raise Unacceptable from None
    for place, stream in enumerate(description.media):
        codecs = [codec.payload_type for codec in stream.codecs if codec.payload_type in CODECS]
        connection = stream.connection or description.connection
        if (stream.media, stream.proto) == ("audio", "RTP/AVP") and 0 < stream.port < 1 << 16 and codecs and connection:
            keys = (
                codec.payload_type
                for codec in stream.codecs
                if (codec.encoding_name.lower(), codec.clock_rate) == ("telephone-event", CLOCK)
                and 0 <= codec.payload_type < 128
            )
            stated = (name for name in (*stream.attributes, *description.attributes) if name in _MIRRORED)
            direction = "inactive" if connection.address == "0.0.0.0" else next(stated, "sendrecv")  # the old hold
            address = _reachable(connection.address, peer_host), stream.port
            return Remote(address, codecs, next(keys, None), direction, description.media, place)
    raise Unacceptable


def _reachable(host: str, peer_host: str) -> str:
    """The host that the description names, unless that cannot be the far end's: then, the one that sent it."""
    try:
        named, peer = ipaddress.ip_address(host), ipaddress.ip_address(peer_host)
    except ValueError:
        return peer_host
    special = named.is_loopback or named.is_link_local or named.is_multicast or named.is_unspecified
    if named.version != peer.version or "%" in host or (special and not (named.is_loopback and peer.is_loopback)):
        return peer_host
    return str(named)


class Describer:
    """Our side of one call."""

    def __init__(self, address: Address) -> None:
        self._host, self._port = address
        self._id, self._version = secrets.randbits(31), 0
        self._streams: list[MediaDescription] = []

    def offer(self, codecs: Sequence[int], earlier: Remote | None) -> str:
        keys_type = (earlier and earlier.keys_type) or _KEYS_TYPE
        return self._describe(self._audio(codecs, keys_type, "sendrecv"), earlier)

    def answer(self, offer: Remote, codec: int) -> str:
        return self._describe(self._audio([codec], offer.keys_type, _MIRRORED[offer.direction]), offer)

    def _audio(self, codecs: Sequence[int], keys_type: int | None, direction: str) -> MediaDescription:
        names = {codec: CODECS[codec] for codec in codecs} | ({keys_type: "telephone-event"} if keys_type else {})
        attributes = {"rtpmap": [f"{number} {name}/{CLOCK}" for number, name in names.items()]}
        if keys_type:
            attributes["fmtp"] = [f"{keys_type} 0-15"]
        attributes |= {"ptime": ["20"], direction: []}
        return MediaDescription("audio", self._port, formats=list(map(str, names)), attributes=attributes)

    def _describe(self, audio: MediaDescription, theirs: Remote | None) -> str:
        streams = [audio]
        if theirs:  # every other stream keeps its place, declined
            streams = [
                replace(other, port=0, connection=None, bandwidths=[], attributes={}) for other in theirs.streams
            ]
            streams[theirs.place] = audio
        self._version += streams != self._streams
        self._streams = streams
        kind = "IP6" if ":" in self._host else "IP4"
        origin = Origin("-", str(self._id), str(self._version), "IN", kind, self._host)
        return serialize_sdp(SdpMessage(0, origin, "-", ConnectionData("IN", kind, self._host), media=streams))
