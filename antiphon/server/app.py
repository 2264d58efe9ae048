"""The routes, and the admission of calls."""

import asyncio
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from antiphon.dialogue.options import Options, ReplyOptions, TurnOptions
from antiphon.engines import Engines
from antiphon.metrics.prometheus import Series
from antiphon.server import access, websocket
from antiphon.server.observers import Observers, says_yes
from antiphon.server.realtime import Connection, Terms
from antiphon.server.realtime.announcer import Json
from antiphon.settings import Settings

LOOPBACK_LEAD_MS, REMOTE_LEAD_MS = 80, 220
LAG_SAMPLE_S = 0.1


class Gateway:
    def __init__(self, settings: Settings) -> None:
        self.engines: Engines | None = None  # set once they are warm
        self.calls = 0
        self._settings, self._series = settings, Series(settings.max_calls)
        self._lag_timer: asyncio.TimerHandle | None = None
        routes = [Route("/readyz", self._ready), Route("/metrics", self._metrics)]
        self.app = Starlette(routes=[*routes, WebSocketRoute("/v1/realtime", self._call)])

    async def _ready(self, _: Request) -> Response:
        return PlainTextResponse("ready\n") if self.engines else PlainTextResponse("loading\n", 503)

    async def _metrics(self, request: Request) -> Response:
        if refusal := self._check_access(request):
            return refusal.response()
        body, content_type = self._series.render()
        return Response(body, media_type=content_type)

    async def _call(self, socket: WebSocket) -> None:
        engines = self.engines
        if (refusal := self._check_access(socket) or self._check_room()) or engines is None:
            refusal = refusal or access.Refusal(503, "not_ready", "The engines are still loading.")
            self._series.refused(refusal.code)
            await socket.send_denial_response(refusal.response())
            return

        def connect(send: Callable[[Json], None]) -> Connection:
            query = socket.query_params
            observers = Observers(self._settings, self._series, consent=says_yes(query, "consent"))
            terms = Terms(
                self._options(local=socket.client is not None and access.is_loopback(socket.client.host)),
                model=query.get("model", "antiphon"),
                sends_metrics=says_yes(query, "metrics"),
                write=observers.write,
                tape=observers.tape,
                on_bad_request=self._series.bad_request,
            )
            return Connection(engines, terms, send)

        self.calls += 1
        if self._lag_timer is None:
            self._sample_lag()
        try:
            await websocket.carry(socket, connect)
        finally:
            self.calls -= 1

    def _check_access(self, request: HTTPConnection) -> access.Refusal | None:
        key = self._settings.api_key
        return access.check(request, key.get_secret_value() if key else None)

    def _check_room(self) -> access.Refusal | None:
        if self.calls < self._settings.max_calls:
            return None
        return access.Refusal(503, "server_full", f"The server is at its limit of {self._settings.max_calls} calls.")

    def _sample_lag(self) -> None:
        """Only while there are calls, so that an idle server sleeps."""
        loop = asyncio.get_running_loop()
        if self._lag_timer:
            self._series.loop_lag(max(0.0, loop.time() - self._lag_timer.when()))
        self._lag_timer = loop.call_later(LAG_SAMPLE_S, self._sample_lag) if self.calls else None

    def _options(self, *, local: bool) -> Options:
        settings = self._settings
        return Options(
            turns=TurnOptions(eagerness=settings.eagerness, check_in_after_s=settings.check_in_after_s),
            reply=ReplyOptions(settings.instructions),
            lead_s=(settings.lead_ms or (LOOPBACK_LEAD_MS if local else REMOTE_LEAD_MS)) / 1000,
            greeting=settings.greeting,
            check_in=settings.check_in,
            backchannels=settings.backchannels,
        )
