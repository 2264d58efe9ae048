"""An engine's HTTP server: connections that are kept open, its key, and failures in words that are fit for a client."""

import asyncio
import contextlib
import io
import ipaddress
import json
import logging
import math
from collections.abc import AsyncIterator, Mapping
from typing import Any, NoReturn, TypeVar

import httpx2
import soundfile
from pydantic import BaseModel, ValidationError

from antiphon.audio import Audio
from antiphon.engines.kind import Site
from antiphon.errors import EngineError, InputError
from antiphon.printable import printable

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 4_000_000  # of an answer that is read whole
START_S = 120.0  # a server may load its model at the first request; in a call, the dialogue's deadlines come sooner
FRESH_S = 3.0  # uvicorn and llama.cpp close a connection after 5 s without a request

_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=300)
_KEY_ADVICE = "; name the variable that holds its key with ,key_env=VARIABLE"
_ADVICE = {401: _KEY_ADVICE, 403: _KEY_ADVICE, 404: "; check the URL and the model"}

Shape = TypeVar("Shape", bound=BaseModel)


class Refused(EngineError):
    """The server answered with a status that is no success."""

    def __init__(self, message: str, response: httpx2.Response) -> None:
        super().__init__(message)
        self.status, self.retry_after = response.status_code, response.headers.get("Retry-After", "")


class Server:
    """At the URL that is the spec's source. Its own words may hold a path or a key, so they go to the log alone."""

    def __init__(self, site: Site, *, usual_path: str = "", idle_route: str | None = None) -> None:
        """`usual_path` is for a URL with none. `idle_route` costs nothing to GET, and serves to open a connection."""
        self._label, self._idle_route = f"the {site.spec.stage} server", idle_route
        self.url = _parsed(site.spec.source, usual_path)
        self.private = is_private(self.url.host)
        self._key = (site.spec.key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("its key has characters that no key has")
        self._client = httpx2.AsyncClient(
            headers={"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=httpx2.Timeout(START_S, connect=5),
            limits=_LIMITS,
            follow_redirects=False,  # the key and the caller's words go to this address only
            # A transport of our own ignores HTTP_PROXY, which is meant for the way out.
            transport=httpx2.AsyncHTTPTransport(limits=_LIMITS) if self.private else None,
        )
        self._fresh_until = -math.inf
        self._connecting: asyncio.Task[None] | None = None
        site.exits.push_async_callback(self._close)

    @contextlib.asynccontextmanager
    async def stream(self, method: str, route: str, **content: Any) -> AsyncIterator[httpx2.Response]:
        """A successful response, yet to be read. Leaving early closes the request; any failure is an `EngineError`."""
        try:
            async with contextlib.aclosing(await self._send(self._request(method, route, **content))) as response:
                if not response.is_success:
                    await self._refused(response)
                yield response
        except httpx2.HTTPError as error:
            self.fail(_in_words(error), f"{type(error).__name__}: {error}")
        except (asyncio.CancelledError, GeneratorExit):
            self._fresh_until = -math.inf  # the connection went with the request
            self.stand_by()
            raise
        self._fresh_until = asyncio.get_running_loop().time() + FRESH_S

    async def fetch(self, shape: type[Shape], method: str, route: str, **content: Any) -> Shape:
        async with self.stream(method, route, **content) as response:
            body = await _read_up_to(response, MAX_BODY_BYTES)
        return self.parse(shape, body)

    def parse(self, shape: type[Shape], text: str | bytes) -> Shape:
        try:
            return shape.model_validate_json(text)
        except ValidationError as error:
            problem = error.errors()[0]
            self.fail("sent something that is not in its protocol", f"{problem['loc']}: {problem['msg']}")

    def fail(self, what: str, detail: str = "") -> NoReturn:
        if detail:
            self._log(detail)
        raise EngineError(f"{self._label} {what}") from None

    def stand_by(self) -> None:
        """Have a connection open for a request that is likely to come, so that it need not wait for a handshake."""
        stale = asyncio.get_running_loop().time() > self._fresh_until
        if self._idle_route and stale and (self._connecting is None or self._connecting.done()):
            self._connecting = asyncio.create_task(self._connect(self._idle_route))

    async def _connect(self, route: str) -> None:
        with contextlib.suppress(httpx2.HTTPError):  # the request itself will meet the same failure, and report it
            async with contextlib.aclosing(await self._send(self._request("GET", route))) as response:
                await _read_up_to(response, MAX_BODY_BYTES)
        self._fresh_until = asyncio.get_running_loop().time() + FRESH_S

    def _request(self, method: str, route: str, **content: Any) -> httpx2.Request:
        url = self.url.copy_with(path=f"{self.url.path.rstrip('/')}/{route}") if route else self.url
        return self._client.build_request(method, url, **content)

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        # A server may close an idle connection just as it is used again.
        with contextlib.suppress(httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError):
            return await self._client.send(request, stream=True)
        return await self._client.send(request, stream=True)

    async def _refused(self, response: httpx2.Response) -> NoReturn:
        status, said = response.status_code, await _read_up_to(response, 4000)
        advice = "; redirects are not followed" if response.is_redirect else _ADVICE.get(status, "")
        what = f"answered {status} {httpx2.codes.get_reason_phrase(status)}".strip()
        self._log(f"{response.url.path} {what}: {said.decode(errors='replace')}")
        raise Refused(f"{self._label} {what}{advice}", response)

    def _log(self, detail: str) -> None:
        detail = detail.replace(self._key, "[key]") if self._key else detail
        log.warning("%s://%s: %s", self.url.scheme, self.url.netloc.decode(), printable(detail)[:500])

    async def _close(self) -> None:
        self._idle_route = None
        if self._connecting:
            self._connecting.cancel()
            await asyncio.wait([self._connecting])
        await self._client.aclose()


def as_json(body: Mapping[str, Any]) -> dict[str, Any]:
    """The content of a request. A client's text may hold half a surrogate pair, which UTF-8 cannot."""
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    return {"content": text.encode(errors="replace"), "headers": {"Content-Type": "application/json"}}


def wav(audio: Audio) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, audio.samples.clip(-1, 1), audio.rate, "PCM_16", format="WAV")
    return file.getvalue()


def is_private(host: str) -> bool:
    """On this machine or its own network, to judge by the name alone."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".home.arpa"))


def _parsed(source: str, usual_path: str) -> httpx2.URL:
    with contextlib.suppress(httpx2.InvalidURL, UnicodeError):  # the second is for a bad xn-- name
        url = httpx2.URL(source)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url.copy_with(path=usual_path) if usual_path and url.path == "/" else url
    raise InputError("its address is not a URL of the form http://HOST:PORT/PATH or https://HOST/PATH")


async def _read_up_to(response: httpx2.Response, limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body[:limit])


def _in_words(error: httpx2.HTTPError) -> str:
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return "cannot be reached; check that it is running, and its URL"
    if isinstance(error, httpx2.TimeoutException):
        return "did not answer in time"
    if isinstance(error, httpx2.SSEError | httpx2.DecodingError):
        return "sent something that is not in its protocol"
    return "broke the connection"
