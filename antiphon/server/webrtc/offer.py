"""Checks a caller's SDP offer, and takes from it what the server should not act on."""

import ipaddress

from aiortc import RTCSessionDescription
from aiortc.sdp import SessionDescription

from antiphon.server.access import Refusal

MAX_LINES_OF_MEDIA, MAX_CANDIDATES = 4, 32
MAX_CHARACTERS = 64 << 10  # a browser's offer with video has about 7,000


def malformed(cause: str) -> Refusal:
    return Refusal(400, "invalid_offer", f"The SDP offer cannot be used: {cause}.")


def checked(sdp: str, *, reaches_out: bool) -> RTCSessionDescription:
    """Without `reaches_out`, the server sends to no address but those from which the caller's own checks come."""
    if len(sdp) > MAX_CHARACTERS:
        raise malformed(f"it is longer than {MAX_CHARACTERS >> 10} KiB")
    try:
        media = SessionDescription.parse(sdp).media
    except Exception:  # aiortc's parser fails in many ways, assertions among them
        raise malformed("it is not SDP") from None
    sounds = [line for line in media if line.kind == "audio"]
    if not sounds or not any(codec.mimeType.lower() == "audio/opus" for codec in sounds[0].rtp.codecs):
        raise malformed("it offers no Opus audio")
    if not (sounds[0].dtls and sounds[0].dtls.fingerprints):
        raise malformed("it has no DTLS fingerprint")
    if len(media) > MAX_LINES_OF_MEDIA:
        raise malformed(f"it has more than {MAX_LINES_OF_MEDIA} media sections")
    lines, room = [], MAX_CANDIDATES if reaches_out else 0
    for line in sdp.splitlines():
        if line.startswith("a=candidate:"):
            if room <= 0 or not _is_elsewhere(line):
                continue
            room -= 1
        if line != "a=end-of-candidates":  # with it and no candidate, ICE would give up
            lines.append(line)
    return RTCSessionDescription("\r\n".join([*lines, ""]), "offer")


def _is_elsewhere(candidate: str) -> bool:
    """Not a browser's hidden .local name either: asking for it by multicast takes a second and tells the LAN."""
    try:
        address = ipaddress.ip_address(candidate.split()[4])
    except (IndexError, ValueError):
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return not (address.is_loopback or address.is_link_local or address.is_multicast or address.is_unspecified)
