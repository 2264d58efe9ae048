"""The addresses that a server prints when it is ready."""

import io
import ipaddress
import socket

import segno

from antiphon.rtc.peer import LOOPBACK, interface_addresses
from antiphon.server.access import is_loopback
from antiphon.server.client_secrets import ClientSecrets
from antiphon.settings import Settings

LINK_HOURS = 12


def url_of(listener: socket.socket, *, tls: bool = False) -> str:
    return f"{'wss' if tls else 'ws'}://{_authority(listener)}/v1/realtime"


def link_to_page(settings: Settings, listener: socket.socket, secrets: ClientSecrets, *, signs_in: bool) -> str:
    """The link holds a client secret, never the key, and holds it after the #, which a browser does not send.

    Without `signs_in` it holds none: output that goes to no terminal is kept in a log, which others can read.
    """
    own = f"{'https' if settings.tls_cert else 'http'}://{_authority(listener)}"
    if settings.api_key is None:
        return f"{own}/"
    page = (settings.public_url or own).rstrip("/")
    return f"{page}/#key={secrets.make(LINK_HOURS * 3600, {})[0]}" if signs_in else f"{page}/"


def invitation(settings: Settings, listener: socket.socket, secrets: ClientSecrets, *, signs_in: bool = True) -> str:
    link = link_to_page(settings, listener, secrets, signs_in=signs_in)
    if settings.api_key is None:
        return f"Talk to it: {link}"
    if not signs_in:
        return f"Talk to it, with the API key: {link}"
    text = io.StringIO()
    if settings.public_url or not is_loopback(settings.host):
        segno.make(link, error="L").terminal(text, compact=True)
        if link.startswith("http:"):
            print("Browsers on other machines give no microphone without HTTPS: set --tls-cert.", file=text)
    return f"{text.getvalue()}Talk to it, for the next {LINK_HOURS} hours: {link}"


def _authority(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        reachable = (address for address in interface_addresses() if (":" in address) == (":" in host))
        host = next(reachable, "::1" if ":" in host else LOOPBACK)
    return f"{f'[{host}]' if ':' in host else host}:{port}"
