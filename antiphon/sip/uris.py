"""SIP addresses: strict with those that we will send, and verbatim with those that a peer sent."""

import re
from dataclasses import dataclass

from antiphon.errors import CallError

USUAL_PORT = 5060

_USER = r"(?:[\w.!~*'()+-]|%[0-9a-f]{2}){1,128}"
# No white space, brackets or ?headers, so nothing in one can leave its place in a message.
_URI = re.compile(
    rf"sip:(?:({_USER})@)?([a-z0-9.-]{{1,253}}|\[[0-9a-f:.]{{2,45}}\])(?::(\d{{1,5}}))?(?:;user=phone|;transport=udp)*",
    re.ASCII | re.IGNORECASE,
)
_NAME_ADDRESS = re.compile(r'(?:"(?:[^"\\]|\\.)*")?[^<"]*<([^>]*)>(.*)')


@dataclass(frozen=True)
class Uri:
    text: str
    user: str
    host: str
    port: int | None

    @classmethod
    def parse(cls, text: str) -> "Uri":
        match = _URI.fullmatch(text)
        if not match or not 0 < int(match[3] or USUAL_PORT) < 1 << 16:
            raise CallError("a SIP address must look like sip:USER@HOST or sip:USER@HOST:PORT")
        return cls(text, match[1] or "", match[2].strip("[]").lower(), int(match[3]) if match[3] else None)


def _split(header: str | None) -> tuple[str, str]:
    """aiosipua's own parser garbles tel: addresses, parameters of the user, and display names with brackets."""
    if match := _NAME_ADDRESS.fullmatch(header or ""):
        return match[1], match[2]
    uri, _, parameters = (header or "").partition(";")
    return uri.strip(), f";{parameters}"


def uri_in(header: str | None) -> str:
    return _split(header)[0]


def parameter_in(header: str | None, name: str) -> str:
    match = re.search(rf";\s*{name}\s*=\s*([^;\s]+)", _split(header)[1], re.IGNORECASE)
    return match[1] if match else ""


def user_of(uri: str) -> str:
    """The number, if it has one."""
    match = re.match(r"sips?:([^;:@]*+)[^@]*@|tel:([^;]*)", uri, re.IGNORECASE)
    return (match[1] or match[2] or "") if match else ""
