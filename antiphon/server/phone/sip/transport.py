"""Joins each SIP call, answered or placed, to a leg."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from aiosipua.utils import format_addr
from pydantic import BaseModel, ConfigDict, TypeAdapter
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from antiphon.errors import CallError, InputError
from antiphon.server import bodies, transport
from antiphon.server.access import Guard, Refusal
from antiphon.server.admission import Admission, Applicant
from antiphon.server.phone.leg import LEAD_S, Leg
from antiphon.server.phone.peers import Peers, host_and_port
from antiphon.server.phone.sip import options
from antiphon.server.racing import first_to_end
from antiphon.server.realtime import Terms
from antiphon.settings import Settings
from antiphon.sip import udp
from antiphon.sip.answering import IncomingCall
from antiphon.sip.call import Call
from antiphon.sip.endpoint import Endpoint
from antiphon.sip.media import NoPort
from antiphon.sip.placing import OutgoingCall
from antiphon.sip.registration import Registration
from antiphon.sip.sdp import Unacceptable
from antiphon.sip.transactions import Incoming
from antiphon.sip.uris import USUAL_PORT, Uri, user_of

log = logging.getLogger(__name__)

MAX_DETAIL = 256


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid")

    to: str
    session: dict[str, Any] = {}


class Transport(transport.Transport):
    def __init__(self, settings: Settings, guard: Guard, admission: Admission) -> None:
        super().__init__(settings, guard, admission)
        self.endpoint = Endpoint(self._is_peer, self._on_invite, admission.count_refusal)
        self.registration: Registration | None = None
        self._place_to_listen = host_and_port("--sip", settings.sip or "")
        self._peers, self._ports = Peers(settings.phone_peer), options.rtp_ports(settings.rtp_ports)
        self._advertised = options.advertised(settings.sip_advertise) if settings.sip_advertise else None
        self._calls: dict[str, Call] = {}  # by the id that hooks and recordings have
        self._told_of_stranger = False
        self._registered = contextlib.AsyncExitStack()
        if settings.sip_register:
            password = settings.sip_password.get_secret_value() if settings.sip_password else None
            self.registration = Registration(self.endpoint, options.account(settings.sip_register), password)

    @property
    def routes(self) -> Sequence[BaseRoute]:
        return [
            Route("/sip/calls", self._create, methods=["POST"]),
            Route("/sip/calls/{call_id}/hangup", self._hang_up, methods=["POST"]),
        ]

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        host, port = self._place_to_listen
        async with contextlib.AsyncExitStack() as exits:
            try:
                await exits.enter_async_context(self.endpoint.listening(((await udp.resolve(host))[0], port)))
                if named := self._advertised:
                    self.endpoint.advertised = (await self._resolve(named))[0], named.port or self.endpoint.address[1]
            except (OSError, CallError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                raise InputError(f"cannot answer SIP on {self.settings.sip}: {cause}") from None
            if self.registration:
                await exits.enter_async_context(self._registered)
                await self._registered.enter_async_context(self.registration.kept())
            self.address = f"sip:agent@{format_addr(*self.endpoint.advertised or self.endpoint.address)}"
            yield

    async def withdraw(self) -> None:
        self.endpoint.available = False
        await self._registered.aclose()

    def _is_peer(self, host: str) -> bool:
        known = host in self._peers or bool(self.registration and host in self.registration.hosts)
        if not known and not self._told_of_stranger:
            self._told_of_stranger = True
            log.info("Ignoring SIP from %s, which is not a --phone-peer. Others will only be counted.", host)
        return known

    async def _resolve(self, uri: Uri) -> list[str]:
        return await udp.resolve(uri.host, udp.family_of(self.endpoint.address[0]))

    # Either kind of call

    def _applicant(self, call: Call, details: Mapping[str, str], sessions: Sequence[dict[str, Any]] = ()) -> Applicant:
        ends = [call.dialog.remote_uri[:MAX_DETAIL], call.dialog.local_uri[:MAX_DETAIL]]
        caller, called = ends if isinstance(call, IncomingCall) else ends[::-1]
        details = {**details, "transport": "sip", "from": user_of(caller) or caller, "to": user_of(called) or called}
        return Applicant(call.peer[0], details, sessions, LEAD_S, user_of(call.dialog.remote_uri), call)

    async def _carry(self, call: Call, terms: Terms) -> None:
        call.connect(leg := Leg(call.media.rate, call.media.send))
        self._calls[terms.call_id] = call
        try:
            self.admission.see_out(await leg.carry(terms))
        finally:
            del self._calls[terms.call_id]

    @contextlib.asynccontextmanager
    async def _hanging_up(self, call: Call) -> AsyncIterator[None]:
        try:
            with self.ending(call.end):
                yield
        finally:
            await call.hang_up()

    async def _hang_up(self, request: Request) -> Response:
        self.guard.operator(request)
        if (call := self._calls.get(request.path_params["call_id"])) is None:
            raise Refusal(404, "call_not_found", "There is no call with this id.")
        call.end()
        return Response()

    # Answering

    def _on_invite(self, invite: Incoming) -> None:
        registration = self.registration
        login = registration.login if registration and invite.source[0] in registration.hosts else None
        self.start_call(self._answer(IncomingCall(self.endpoint, invite, login)))

    async def _answer(self, call: IncomingCall) -> None:
        async with self._hanging_up(call):
            try:
                call.check_offer()
                with self.admission.counting_refusals():
                    async with self.admission.admit(self._applicant(call, {})) as terms:
                        if await call.answer(self._ports):
                            await self._carry(call, terms)
            except Refusal as refusal:
                call.reject(486 if refusal.code == "server_full" else 503)
            except Unacceptable:
                self.admission.count_refusal("sip_codec")
                call.reject(488)
            except NoPort:
                self.admission.count_refusal("rtp_no_port")
                call.reject(503)

    # Placing

    async def _create(self, request: Request) -> Response:
        """Answers when the far end does. A client that gives up before then stops the ringing."""
        with self.admission.counting_refusals():
            self.guard.operator(request)
            self.admission.ready_pool()  # until then there is no socket to call from
            order = await bodies.validated(request, TypeAdapter(Order))
            call = await self._call_to(order.to)
            answered: asyncio.Future[str] = asyncio.get_running_loop().create_future()
            self.start_call(self._place(call, self._applicant(call, request.query_params, [order.session]), answered))
            gone = asyncio.ensure_future(request.receive())
            gone.add_done_callback(lambda _: None if answered.done() else call.end())
            try:
                call_id = await asyncio.shield(answered)
            finally:
                gone.cancel()
            return JSONResponse({"id": call_id}, 201, {"Location": f"{request.url.path}/{call_id}"})

    async def _call_to(self, address: str) -> OutgoingCall:
        """Only the registrar is ever given the password."""
        try:
            to, registration = Uri.parse(address), self.registration
            if registration and to.host == registration.account.host and to.port in (None, registration.registrar[1]):
                return OutgoingCall(self.endpoint, to, registration.registrar, registration.account, registration.login)
            if hosts := [host for host in await self._resolve(to) if host in self._peers]:
                return OutgoingCall(self.endpoint, to, (hosts[0], to.port or USUAL_PORT))
        except CallError as error:
            raise Refusal(400, "invalid_value", f"to: {error}.") from None
        raise Refusal(403, "sip_not_a_peer", "Calls go only to the registrar or to a --phone-peer address.")

    async def _place(self, call: OutgoingCall, applicant: Applicant, answered: asyncio.Future[str]) -> None:
        refusal = Refusal(502, "sip_call_failed", "The call was ended before it was answered.")
        async with self._hanging_up(call):
            try:
                async with self.admission.admit(applicant) as terms:
                    await first_to_end(call.place(self._ports), call.ended.wait())
                    if not call.ended.is_set():
                        answered.set_result(terms.call_id)
                        await self._carry(call, terms)
            except Refusal as error:
                refusal = error
            except CallError as error:
                refusal = Refusal(502, "sip_call_failed", f"The call was not answered: {error}.")
            finally:
                if not answered.done():
                    answered.set_exception(refusal)
