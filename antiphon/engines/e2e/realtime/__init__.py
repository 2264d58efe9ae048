"""Any server that speaks OpenAI's Realtime protocol, in its GA or its beta form."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from urllib.parse import urlencode

from antiphon.engines.e2e import Link
from antiphon.engines.e2e.line import OPEN_S, address, dial
from antiphon.engines.e2e.realtime.dialect import Dialect
from antiphon.engines.e2e.realtime.link import RealtimeLink, code_of, next_event
from antiphon.engines.kind import Kind, Site
from antiphon.errors import EngineError


class RealtimeModel:
    steerable = True

    def __init__(self, url: str, key: str | None, voice: str | None) -> None:
        self._url, self._key, self._voice = url, key, voice

    @contextlib.asynccontextmanager
    async def connect(self) -> AsyncIterator[Link]:
        async with dial(self._url, self._key) as line:
            async with asyncio.timeout(OPEN_S):
                first = await next_event(line)
            if first["type"] == "error":
                raise EngineError(f"the model's server refused the session ({code_of(first.get('error'))})")
            if first["type"] != "session.created" or not isinstance(first.get("session"), dict):
                raise EngineError("the model's server did not begin with session.created")
            try:
                dialect = Dialect(first["session"], self._voice)
            except AttributeError as error:
                raise EngineError("the model's server described a session that is not a Realtime one") from error
            yield RealtimeLink(line, dialect)


async def _start(site: Site) -> RealtimeModel:
    options, url = site.spec.options, address(site.spec.source, "/v1/realtime")
    if name := options.get("model"):
        url += ("&" if "?" in url else "?") + urlencode({"model": name})
    model = RealtimeModel(url, site.spec.key, options.get("voice"))
    async with model.connect():
        return model


KIND = Kind("any Realtime server", _start, takes="a URL", options=("model", "voice", "key_env"))
