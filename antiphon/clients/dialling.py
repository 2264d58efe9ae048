"""A URL's scheme chooses the transport."""

import importlib
from contextlib import AbstractAsyncContextManager

from antiphon.clients.connection import Connection
from antiphon.errors import CallError

_TRANSPORTS = {
    **dict.fromkeys(["ws", "wss"], "websocket"),
    **dict.fromkeys(["http", "https"], "webrtc"),
    **dict.fromkeys(["twilio+http", "twilio+https"], "twilio"),
    **dict.fromkeys(["mqtt", "mqtts"], "mqtt"),
    "sip": "sip",
    "audiosocket": "audiosocket",
}


def dial(url: str, key: str | None) -> AbstractAsyncContextManager[Connection]:
    if (transport := _TRANSPORTS.get(url.partition(":")[0].lower())) is None:
        raise CallError(f"the URL must look like ws://HOST:PORT/v1/realtime; the schemes are {', '.join(_TRANSPORTS)}")
    dialling: AbstractAsyncContextManager[Connection] = importlib.import_module(f"{__package__}.{transport}").dial(
        url, key
    )
    return dialling
