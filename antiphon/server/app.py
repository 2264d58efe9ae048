"""The routes, and the admission of calls."""

import functools

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from antiphon.dialogue.options import Options, ReplyOptions, TurnOptions
from antiphon.engines import Engines
from antiphon.server import access, websocket
from antiphon.server.realtime import Connection
from antiphon.settings import Settings

LOOPBACK_LEAD_MS, REMOTE_LEAD_MS = 80, 220


class Gateway:
    def __init__(self, settings: Settings) -> None:
        self.engines: Engines | None = None  # set once they are warm
        self.calls = 0
        self._settings = settings
        self.app = Starlette(routes=[Route("/readyz", self._ready), WebSocketRoute("/v1/realtime", self._call)])

    async def _ready(self, _: Request) -> Response:
        return PlainTextResponse("ready\n") if self.engines else PlainTextResponse("loading\n", 503)

    async def _call(self, socket: WebSocket) -> None:
        key = self._settings.api_key
        if refusal := access.check(socket, key.get_secret_value() if key else None):
            return await socket.send_denial_response(refusal)
        if self.engines is None:
            return await socket.send_denial_response(access.refusal(503, "not_ready", "The engines are still loading."))
        if self.calls >= self._settings.max_calls:
            message = f"The server is at its limit of {self._settings.max_calls} calls."
            return await socket.send_denial_response(access.refusal(503, "server_full", message))
        options = self._options(local=socket.client is not None and access.is_loopback(socket.client.host))
        model = socket.query_params.get("model", "antiphon")
        self.calls += 1
        try:
            return await websocket.carry(socket, functools.partial(Connection, self.engines, options, model))
        finally:
            self.calls -= 1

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
