"""Where a broker is, and how to log in to it."""

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from antiphon.errors import InputError

USUAL_PREFIX = "antiphon"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_SHAPE = "the broker's URL must look like mqtt[s]://[USER@]HOST[:PORT][/PREFIX]"


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    prefix: str
    user: str | None
    password: str | None = field(repr=False)
    tls: ssl.SSLContext | None

    @classmethod
    def parse(cls, url: str, password: str | None, authority: Path | None = None) -> "Broker":
        """No error repeats the URL, which may hold a secret."""
        try:
            parts = urlsplit(url)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            raise InputError(_SHAPE) from None
        if parts.scheme not in _PORTS or not host or port == 0 or "?" in url or "#" in url:
            raise InputError(_SHAPE)
        if parts.password is not None:
            raise InputError("the broker's URL may not hold a password: use --mqtt-password, or --api-key to call")
        prefix = parts.path.strip("/") or USUAL_PREFIX
        if len(prefix) > 200 or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", prefix):
            raise InputError("the topic prefix may have up to 200 letters, digits, and the marks _ . - /")
        if authority and parts.scheme != "mqtts":
            raise InputError("--mqtt-ca needs a URL that starts with mqtts://")
        tls = _verifying(authority) if parts.scheme == "mqtts" else None
        return cls(host, port or _PORTS[parts.scheme], prefix, unquote(parts.username or "") or None, password, tls)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}/{self.prefix}"


def _verifying(authority: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=authority)
    except OSError as error:
        cause = "it must be a certificate in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"cannot use --mqtt-ca: {cause}") from error
