"""The SIP socket: checks each message, and hands it to its transaction or its call."""

import asyncio
import contextlib
import functools
import ipaddress
import logging
from collections.abc import AsyncIterator, Callable
from typing import Protocol

from aiosipua import Dialog, SipDigestAuth, SipMessage, SipRequest, SipResponse, stringify_via
from aiosipua.auth import answer_challenge
from aiosipua.message import REQUIRED_REQUEST_HEADERS
from aiosipua.utils import format_addr

from antiphon.sip import udp
from antiphon.sip.transactions import Headers, Incoming, Outgoing, fill, number_of, tag_of
from antiphon.sip.udp import Address

logging.getLogger("aiosipua").setLevel(logging.ERROR)  # it warns of each odd message, which would let a peer flood

METHODS = ("INVITE", "ACK", "CANCEL", "BYE", "OPTIONS", "INFO", "UPDATE", "NOTIFY")
ALLOW = {"Allow": ", ".join(METHODS)}
MAX_BYTES = 16384
MAX_REMEMBERED = 4096  # requests; beyond this, an INVITE gets 503


class Party(Protocol):
    peer: Address

    def receive(self, incoming: Incoming) -> None: ...


class Endpoint:
    def __init__(
        self,
        is_peer: Callable[[str], bool],
        on_invite: Callable[[Incoming], None],
        count_refusal: Callable[[str], None],
    ) -> None:
        self.count_refusal = count_refusal
        self.address: Address = ("", 0)  # as bound
        self.advertised: Address | None = None
        self.available = True  # for new calls; a proxy asks by OPTIONS (RFC 3261, 11.2)
        self.calls: dict[tuple[str, str], Party] = {}  # by Call-ID and our tag
        self.incoming: dict[tuple[str | None, str, int, str], Incoming] = {}
        self.outgoing: dict[tuple[str | None, str], Outgoing] = {}
        self._is_peer, self._on_invite = is_peer, on_invite
        self._socket: asyncio.DatagramTransport

    @contextlib.asynccontextmanager
    async def listening(self, address: Address) -> AsyncIterator[None]:
        self._socket = await udp.receiving(udp.bound(address), self._receive)
        self.address = self._socket.get_extra_info("sockname")[:2]
        try:
            yield
        finally:
            for transaction in [*self.incoming.values(), *self.outgoing.values()]:
                transaction.close()
            self._socket.close()

    def seen_from(self, peer: Address) -> Address:
        """Where that peer should send to."""
        host, port = self.address
        everywhere = ipaddress.ip_address(host).is_unspecified
        return self.advertised or (udp.own_host_towards(peer) if everywhere else host, port)

    def contact(self, peer: Address, user: str) -> str:
        return f"sip:{user}@{format_addr(*self.seen_from(peer))}"

    def compose(
        self, dialog: Dialog, peer: Address, method: str, headers: Headers | None = None, body: str = ""
    ) -> SipRequest:
        host, port = self.seen_from(peer)
        request = dialog.create_request(method, via_host=host, via_port=port)
        fill(request, headers, body)
        return request

    def ask(self, request: SipRequest, peer: Address) -> Outgoing:
        key = request.via[0].branch, request.method
        self.outgoing[key] = Outgoing(request, self._sender(peer), functools.partial(self.outgoing.pop, key, None))
        return self.outgoing[key]

    async def exchange(
        self,
        dialog: Dialog,
        peer: Address,
        login: SipDigestAuth | None,
        method: str,
        headers: Headers | None = None,
        body: str = "",
    ) -> SipResponse:
        """Any request but INVITE, asked again with credentials if it is challenged."""
        request = self.compose(dialog, peer, method, headers, body)
        response = await self.ask(request, peer).final()
        if credentials := credentials_for(response, request, login):
            request = self.compose(dialog, peer, method, {**(headers or {}), **credentials}, body)
            response = await self.ask(request, peer).final()
        return response

    def _sender(self, peer: Address) -> Callable[[SipMessage], None]:
        def send(message: SipMessage) -> None:
            if not self._socket.is_closing():
                self._socket.sendto(bytes(message), peer)

        return send

    def _receive(self, data: bytes, source: Address) -> None:
        if not self._is_peer(source[0]) and all(call.peer[0] != source[0] for call in self.calls.values()):
            self.count_refusal("sip_stranger")  # with no answer, which would invite scanners and could be reflected
            return
        if not data.strip(b"\r\n\0 "):  # a keep-alive
            return
        try:
            message = _parsed(data)
        except ValueError:
            self.count_refusal("sip_malformed")
            return
        if not _is_whole(message):
            self.count_refusal("sip_malformed")
            if isinstance(message, SipRequest) and message.method != "ACK":
                Incoming(message, source, self._sender(source), None).respond(400)
        elif isinstance(message, SipRequest):
            self._on_request(message, source)
        elif message.cseq and (outgoing := self.outgoing.get((message.via[0].branch, message.cseq.method))):
            outgoing.receive(message)

    def _on_request(self, request: SipRequest, source: Address) -> None:
        _note_source(request, source)
        # Not by branch, since the ACK of a 200 has one of its own.
        method, identity = request.method, (request.call_id, tag_of(request, "From"), number_of(request))
        key, invite, send = (*identity, method), self.incoming.get((*identity, "INVITE")), self._sender(source)
        call = self.calls.get((request.call_id or "", tag_of(request, "To")))
        once = Incoming(request, source, send, None)
        if method == "ACK":
            if invite and tag_of(request, "To") == invite.tag:
                invite.acknowledged(request)
        elif method == "CANCEL":
            once.tag = invite.tag if invite else once.tag
            once.respond(200 if invite else 481)
            if invite and invite.status < 200:
                invite.respond(487)
                invite.on_cancel()
        elif earlier := self.incoming.get(key):
            if earlier.request.via[0].branch == request.via[0].branch:
                earlier.repeat()
            else:
                once.respond(482)  # the same request by a second path
        elif method not in METHODS:
            once.respond(405, ALLOW)
        elif required := request.get_header_values("Require"):
            once.respond(420, {"Unsupported": ", ".join(required)})
        elif not call and (tag_of(request, "To") or method not in ("INVITE", "OPTIONS")):
            once.respond(481)
        elif method == "OPTIONS":
            once.respond(200 if call or self.available else 503, ALLOW | {"Accept": "application/sdp"})
        elif len(self.incoming) < MAX_REMEMBERED:
            self.incoming[key] = Incoming(request, source, send, functools.partial(self.incoming.pop, key, None))
            (call.receive if call else self._on_invite)(self.incoming[key])
        elif call and method != "INVITE":
            call.receive(once)
        else:
            self.count_refusal("sip_flood")
            once.respond(503)


def credentials_for(response: SipResponse, request: SipRequest, login: SipDigestAuth | None) -> dict[str, str]:
    """The header with which to ask again, if the response is a challenge that we can meet."""
    if login and response.status_code in (401, 407):
        header = answer_challenge(login, response, response.status_code, request.method, request.uri)
        return dict([header]) if header else {}
    return {}


def _parsed(data: bytes) -> SipRequest | SipResponse:
    if len(data) > MAX_BYTES or not (message := SipMessage.parse(data)).via:
        raise ValueError("not a message that can be answered")
    return message


def _is_whole(message: SipRequest | SipResponse) -> bool:
    try:
        cseq, complete = message.cseq, 0 <= message.content_length <= len(message.body)
    except ValueError:
        return False
    if not (cseq and complete and all(map(message.get_header, REQUIRED_REQUEST_HEADERS))):
        return False
    return cseq.method == message.method if isinstance(message, SipRequest) else 100 <= message.status_code < 700


def _note_source(request: SipRequest, source: Address) -> None:
    """RFC 3581. The answer goes to the source whatever the Via says, so a peer cannot aim it elsewhere."""
    top = request.via[0]
    if "rport" in top.params:
        top.params["rport"] = str(source[1])
    if "rport" in top.params or top.host.strip("[]") != source[0]:
        top.params["received"] = source[0]
        request.get_header_values("Via")[0] = stringify_via(top)
