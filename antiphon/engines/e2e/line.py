"""A WebSocket to a model's server. Sending never waits, and no error names the address or the key."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from antiphon.engines.http import is_private
from antiphon.errors import EngineError, InputError

OPEN_S, CLOSE_S = 5.0, 1.0
MAX_MESSAGE_BYTES = 16 << 20
MAX_UNSENT_BYTES = 32 << 20
_HINTS = {401: "; check its key", 403: "; check its key and the URL's path", 404: "; check the URL's path"}


def address(url: str, usual_path: str) -> str:
    """The URL with a WebSocket's scheme, and with the usual path if it has none."""
    try:
        parts = urlsplit(url)
        path = usual_path if usual_path.startswith(parts.path.rstrip("/") + "/") else parts.path
        whole = parts._replace(scheme=parts.scheme.replace("http", "ws"), path=path).geturl()
        parse_uri(whole)
    except (InvalidURI, ValueError) as error:
        raise InputError(f"its URL must look like ws://HOST:PORT{usual_path}, or start with wss://") from error
    return whole


class Line:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._unsent: asyncio.Queue[str | bytes] = asyncio.Queue()
        self._unsent_bytes = 0
        self._why_lost = "the model closed the connection"

    def send(self, message: str | bytes) -> None:
        if self._unsent_bytes > MAX_UNSENT_BYTES:
            self._why_lost = "the model does not keep up with the audio"
            self._socket.transport.abort()
        else:
            self._unsent_bytes += len(message)
            self._unsent.put_nowait(message)

    async def receive(self) -> str | bytes:
        try:
            return await self._socket.recv()
        except ConnectionClosed as error:
            raise EngineError(self._why_lost) from error

    async def keep_sending(self) -> None:
        with contextlib.suppress(ConnectionClosed):  # `receive` reports it
            while True:
                message = await self._unsent.get()
                await self._socket.send(message)
                self._unsent_bytes -= len(message)


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The key and the caller's voice go only where the operator said."""
        return exc


@contextlib.asynccontextmanager
async def dial(url: str, key: str | None = None) -> AsyncIterator[Line]:
    if key and not (key.isascii() and key.isprintable()):
        raise EngineError("the model's key has characters that an HTTP header cannot carry")
    try:
        socket = await _Connect(
            url,
            additional_headers={"Authorization": f"Bearer {key}"} if key else None,
            proxy=None if is_private(parse_uri(url).host) else True,
            compression=None,
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=OPEN_S,
            close_timeout=CLOSE_S,
        )
    except InvalidStatus as error:
        status = error.response.status_code
        raise EngineError(f"the model's server refused the call (HTTP {status}){_HINTS.get(status, '')}") from error
    except (OSError, WebSocketException) as error:
        raise EngineError(f"the model's server cannot be reached ({type(error).__name__})") from error
    line = Line(socket)
    sending = asyncio.create_task(line.keep_sending())
    try:
        yield line
    finally:
        sending.cancel()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), CLOSE_S)
        finally:
            socket.transport.abort()
