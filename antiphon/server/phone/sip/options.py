"""The SIP settings, checked."""

import re

from antiphon.errors import CallError, InputError
from antiphon.sip.media import Ports
from antiphon.sip.uris import Uri


def rtp_ports(text: str) -> Ports:
    match = re.fullmatch(r"([0-9]{1,5})-([0-9]{1,5})", text)
    if match and int(match[1]) > 0 and int(match[2]) < 1 << 16 and (ports := Ports(*map(int, match.groups()))).evens:
        return ports
    raise InputError("--rtp-ports must look like 10000-10999, and hold an even port and the next")


def advertised(text: str) -> Uri:
    return _uri(f"sip:{text}", "--sip-advertise must look like HOST or HOST:PORT", has_user=False)


def account(text: str) -> Uri:
    return _uri(text, "--sip-register must look like sip:USER@HOST; the password goes in --sip-password", has_user=True)


def _uri(text: str, complaint: str, *, has_user: bool) -> Uri:
    try:
        uri = Uri.parse(text)
    except CallError:
        raise InputError(complaint) from None
    if bool(uri.user) != has_user:
        raise InputError(complaint)
    return uri
