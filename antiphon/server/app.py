"""The routes, and the engines and tools behind them."""

import asyncio
import contextlib
import pkgutil
from collections.abc import AsyncIterator
from dataclasses import replace

from pydantic import TypeAdapter
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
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
from antiphon.server.access import Guard, Refusal, address_of, refuse
from antiphon.server.admission import Admission, Applicant, details_of
from antiphon.server.client_secrets import MAX_LENGTH, SecretRequest
from antiphon.server.observers import prepare_storage, says_yes
from antiphon.server.page.routes import Page
from antiphon.server.sweeper import Sweeper
from antiphon.server.transport import GOODBYE_S, Transport
from antiphon.server.webrtc.routes import Calls
from antiphon.settings import Settings
from antiphon.tools import by_name, mcp

WIND_DOWN_S = 60.0  # for the tools and hooks of calls that have ended
DRAIN_POLL_S = 0.25
LAST_REQUESTS_S = 1.0  # a page asks why its call ended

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
        self.settings, self._series = settings, Series(settings.capacity, settings.machine.cores)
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
            Route("/healthz", _alive),
            Route("/readyz", self._ready),
            Route("/metrics", self._metrics),
            Mount("/v1", routes=api, middleware=[cors]),
            *Page(settings, self.guard, self.admission, ice_servers).routes,
            *(route for transport in self.transports for route in transport.routes),
        ]
        self.app = Starlette(routes=routes, exception_handlers={Refusal: refuse})

    @contextlib.asynccontextmanager
    async def running(self, program: Program) -> AsyncIterator[None]:
        """Entered once the engines are warm; until then, /readyz and calls are answered with 503."""
        settings = self.settings
        pool = Pool(settings.menu, settings.machine, settings.language, settings.memory_budget_mb)
        async with mcp.connected(settings.mcp) as remote_tools, pool:
            tools = by_name([*program.tools.values(), *remote_tools, *[END_CALL] * settings.end_call])
            self.admission.program = replace(program, tools=tools, on_end=[*program.on_end, Sweeper().note])
            async with self.carrying_calls():
                self.admission.pool = pool  # calls are admitted only while every transport is up
                try:
                    yield
                finally:
                    self.admission.pool = None

    @contextlib.asynccontextmanager
    async def carrying_calls(self) -> AsyncIterator[None]:
        """On leaving, the calls end and their hooks finish. If it is cancelled, those get only a moment."""
        transports, patience_s = [self._webrtc, *self.transports], GOODBYE_S
        async with contextlib.AsyncExitStack() as exits:
            for transport in transports:
                await exits.enter_async_context(transport.running())
            try:
                yield
                patience_s = WIND_DOWN_S
            finally:
                await asyncio.gather(*(transport.end_calls() for transport in transports))
                await self.admission.seen_out(patience_s)

    async def drain(self) -> None:
        """Takes no more calls. Returns when the running ones have ended, or `drain_s` is up."""
        self.admission.draining, had_calls = True, bool(self.admission.calls)
        await asyncio.gather(*(transport.withdraw() for transport in self.transports))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self.settings.drain_s):
                while self.admission.calls:
                    await asyncio.sleep(DRAIN_POLL_S)
                await asyncio.sleep(LAST_REQUESTS_S * had_calls)

    async def _ready(self, request: Request) -> Response:
        """A full server is ready, so that it stays in service to refuse calls properly, unless `room` is asked for."""
        try:
            self.admission.check_open()
            if not self.admission.ready_pool().healthy:
                raise Refusal(503, "worker_down", "An engine's worker is being replaced.")
            if says_yes(request.query_params, "room"):
                self.admission.check_room()
        except Refusal as refusal:
            return PlainTextResponse(f"{refusal.code}\n", 503)
        return PlainTextResponse("ready\n")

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
                applicant = Applicant(address_of(socket), details, sessions)
                async with self.admission.admit(applicant) as terms:
                    self.admission.see_out(await websocket.carry(socket, terms))
        except Refusal as refusal:
            await socket.send_denial_response(refusal.response())


async def _alive(_: Request) -> Response:
    """A coroutine, so that it is the event loop that answers."""
    return PlainTextResponse("alive\n")
