"""The routes, and the engines and tools behind them."""

import contextlib
import gc
import pkgutil
from collections.abc import AsyncIterator
from dataclasses import replace

from pydantic import TypeAdapter
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.websockets import WebSocket

from antiphon.dialogue.history import new_id
from antiphon.dialogue.program import END_CALL, Program
from antiphon.engines.menu import language_of
from antiphon.engines.pool import Pool
from antiphon.metrics.prometheus import Series
from antiphon.rtc.ice import ice_server
from antiphon.server import bodies, websocket
from antiphon.server.access import Guard, Refusal
from antiphon.server.admission import Admission, Applicant, details_of
from antiphon.server.client_secrets import MAX_LENGTH, SecretRequest
from antiphon.server.observers import prepare_storage
from antiphon.server.page.routes import Page
from antiphon.server.transport import Transport
from antiphon.server.webrtc.routes import Calls
from antiphon.settings import Settings
from antiphon.tools import by_name, mcp

# By the setting that turns each on. Their libraries are imported only then.
_OPTIONAL_TRANSPORTS = {
    "sip": "phone.sip",
    "audiosocket": "phone.audiosocket",
    "twilio_auth_token": "phone.twilio",
    "mqtt": "mqtt",
}


class Gateway:
    def __init__(self, settings: Settings) -> None:
        prepare_storage(settings)
        self.settings, self._series = settings, Series(settings.max_calls)
        self.admission = Admission(settings, self._series)
        self.guard = Guard(settings.api_key.get_secret_value() if settings.api_key else None, settings.allow_origin)
        ice_servers = list(map(ice_server, settings.ice_server))
        self._webrtc = Calls(settings, self.guard, self.admission, ice_servers)
        self.transports: list[Transport] = [
            pkgutil.resolve_name(f"{__package__}.{module}:Transport")(settings, self.guard, self.admission)
            for setting, module in _OPTIONAL_TRANSPORTS.items()
            if getattr(settings, setting)
        ]
        api = [
            Route("/models", self._models),
            WebSocketRoute("/realtime", self._call),
            Route("/realtime/client_secrets", self._make_secret, methods=["POST"]),
            Route("/realtime/calls", self._webrtc.create, methods=["POST"]),
            Route("/realtime/calls/{call_id}/hangup", self._webrtc.hang_up, methods=["POST"]),
        ]
        # Any page may ask, and read why it was refused: a browser adds no credential of ours by itself.
        cors = Middleware(
            CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"], expose_headers=["Location"]
        )
        routes = [
            Route("/readyz", self._ready),
            Route("/metrics", self._metrics),
            Mount("/v1", routes=api, middleware=[cors]),
            *Page(settings, self.guard, ice_servers).routes,
            *(route for transport in self.transports for route in transport.routes),
        ]
        self.app = Starlette(routes=routes, exception_handlers={Refusal: _refuse})

    @contextlib.asynccontextmanager
    async def running(self, program: Program) -> AsyncIterator[None]:
        """Entered once the engines are warm; until then, /readyz and calls are answered with 503."""
        settings = self.settings
        pool = Pool(settings.menu, settings.machine, settings.language, settings.memory_budget_mb)
        async with mcp.connected(settings.mcp) as remote_tools, pool:
            tools = by_name([*program.tools.values(), *remote_tools, *[END_CALL] * settings.end_call])
            gc.freeze()  # a full collection over all that was imported would stall the audio
            self.admission.program = replace(program, tools=tools)
            async with self.carrying_calls():
                self.admission.pool = pool  # calls are admitted only while every transport is up
                try:
                    yield
                finally:
                    self.admission.pool = None

    @contextlib.asynccontextmanager
    async def carrying_calls(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as exits:
            for transport in (self._webrtc, *self.transports):
                await exits.enter_async_context(transport.running())
            yield

    async def _ready(self, _: Request) -> Response:
        return PlainTextResponse("ready\n") if self.admission.pool else PlainTextResponse("loading\n", 503)

    async def _metrics(self, request: Request) -> Response:
        self.guard.operator(request)
        body, content_type = self._series.render()
        return Response(body, media_type=content_type)

    async def _models(self, request: Request) -> Response:
        """The names that a client may pick, each stage's default first."""
        self.guard.caller(request)
        pool = self.admission.ready_pool()
        described = [
            {"id": spec.name, "object": "model", "created": 0, "owned_by": "operator", "stage": spec.stage}
            | {"loaded": pool.is_loaded(spec), "language": language_of(spec) if spec.stage == "tts" else None}
            for spec in (*pool.menu.models, *pool.menu.recognisers, *pool.menu.voices)
        ]
        return JSONResponse({"object": "list", "data": described})

    async def _make_secret(self, request: Request) -> Response:
        self.guard.operator(request)
        asked = await bodies.validated(request, TypeAdapter(SecretRequest))
        session = self.admission.session_for(Applicant(None, sessions=[asked.session]))
        secret, expires_at = self.guard.secrets.make(asked.expires_after.seconds, asked.session)
        if len(secret) > MAX_LENGTH:
            raise Refusal(400, "invalid_value", "The session is too large for a secret; send it by session.update.")
        return JSONResponse({"value": secret, "expires_at": expires_at, "session": session.describe(new_id("sess"))})

    async def _call(self, socket: WebSocket) -> None:
        try:
            with self.admission.counting_refusals():
                sessions, details = [self.guard.caller(socket)], details_of(socket.query_params, "websocket")
                applicant = Applicant(socket.client and socket.client.host, details, sessions)
                async with self.admission.admit(applicant) as terms:
                    winding_down = await websocket.carry(socket, terms)
        except Refusal as refusal:
            await socket.send_denial_response(refusal.response())
        else:
            await winding_down


def _refuse(_: HTTPConnection, refusal: Exception) -> Response:
    assert isinstance(refusal, Refusal)
    return refusal.response()
