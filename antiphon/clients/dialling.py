"""A URL's scheme chooses the transport."""

from contextlib import AbstractAsyncContextManager

from antiphon.clients import webrtc, websocket
from antiphon.clients.connection import Connection
from antiphon.errors import CallError

_TRANSPORTS = {"ws": websocket.dial, "wss": websocket.dial, "http": webrtc.dial, "https": webrtc.dial}


def dial(url: str, key: str | None) -> AbstractAsyncContextManager[Connection]:
    if (transport := _TRANSPORTS.get(url.partition(":")[0].lower())) is None:
        raise CallError("the URL must look like ws://HOST:PORT/v1/realtime, or http://HOST:PORT/v1/realtime/calls")
    return transport(url, key)
