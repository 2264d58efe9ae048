"""STUN and TURN servers, as the operator writes them: URL[,username=NAME,password_env=VARIABLE]."""

import os

from aiortc import RTCIceServer
from aiortc.rtcicetransport import parse_stun_turn_uri

from antiphon.errors import InputError

_FORM = "stun:HOST[:PORT], or turn:HOST[:PORT],username=NAME,password_env=VARIABLE"


def ice_server(text: str) -> RTCIceServer:
    url, *pairs = text.split(",")
    options = dict(pair.strip().partition("=")[::2] for pair in pairs)
    try:
        relays = parse_stun_turn_uri(url)["scheme"].startswith("turn")
    except ValueError:
        relays = None
    if relays is None or options.keys() != ({"username", "password_env"} if relays else set()):
        raise InputError(f"each --ice-server must look like {_FORM}")  # not quoted: it may hold a password
    if relays and not os.environ.get(options["password_env"]):
        raise InputError(f"the variable {options['password_env']}, which holds a TURN password, is not set")
    return RTCIceServer(url, options["username"], os.environ[options["password_env"]]) if relays else RTCIceServer(url)
