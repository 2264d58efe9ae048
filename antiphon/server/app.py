"""The routes, and the engines and tools behind them."""

import contextlib
import gc
from collections.abc import AsyncIterator
from dataclasses import replace

from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from antiphon.dialogue.program import END_CALL, Program
from antiphon.engines.menu import language_of
from antiphon.engines.pool import Pool
from antiphon.metrics.prometheus import Series
from antiphon.server import access, websocket
from antiphon.server.access import Refusal
from antiphon.server.admission import Admission, Applicant
from antiphon.settings import Settings
from antiphon.tools import by_name, mcp


class Gateway:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._series = settings, Series(settings.max_calls)
        self.admission = Admission(settings, self._series)
        routes = [
            Route("/readyz", self._ready),
            Route("/metrics", self._metrics),
            Route("/v1/models", self._models),
            WebSocketRoute("/v1/realtime", self._call),
        ]
        self.app = Starlette(routes=routes, exception_handlers={Refusal: _refuse})

    @contextlib.asynccontextmanager
    async def running(self, program: Program) -> AsyncIterator[Pool]:
        """Entered once the engines are warm; until then, /readyz and calls are answered with 503."""
        settings = self._settings
        pool = Pool(settings.menu, settings.machine, settings.language, settings.memory_budget_mb)
        async with mcp.connected(settings.mcp) as remote_tools, pool:
            tools = by_name([*program.tools.values(), *remote_tools, *[END_CALL] * settings.end_call])
            gc.freeze()  # a full collection over all that was imported would stall the audio
            self.admission.pool, self.admission.program = pool, replace(program, tools=tools)
            try:
                yield pool
            finally:
                self.admission.pool = None

    async def _ready(self, _: Request) -> Response:
        return PlainTextResponse("ready\n") if self.admission.pool else PlainTextResponse("loading\n", 503)

    async def _metrics(self, request: Request) -> Response:
        self._check_access(request)
        body, content_type = self._series.render()
        return Response(body, media_type=content_type)

    async def _models(self, request: Request) -> Response:
        """The names that a client may pick, each stage's default first."""
        self._check_access(request)
        pool = self.admission.ready_pool()
        described = [
            {"id": spec.name, "object": "model", "created": 0, "owned_by": "operator", "stage": spec.stage}
            | {"loaded": pool.is_loaded(spec), "language": language_of(spec) if spec.stage == "tts" else None}
            for spec in (*pool.menu.models, *pool.menu.recognisers, *pool.menu.voices)
        ]
        return JSONResponse({"object": "list", "data": described})

    async def _call(self, socket: WebSocket) -> None:
        try:
            self._check_access(socket)
            async with self.admission.admit(
                Applicant(socket.client and socket.client.host, socket.query_params)
            ) as terms:
                winding_down = await websocket.carry(socket, terms)
        except Refusal as refusal:
            self._series.refused(refusal.code)
            await socket.send_denial_response(refusal.response())
        else:
            await winding_down

    def _check_access(self, request: HTTPConnection) -> None:
        key = self._settings.api_key
        access.check(request, key.get_secret_value() if key else None)


def _refuse(_: HTTPConnection, refusal: Exception) -> Response:
    assert isinstance(refusal, Refusal)
    return refusal.response()
