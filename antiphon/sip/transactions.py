"""A request and its answer, made reliable over UDP (RFC 3261, section 17)."""

import asyncio
import math
from collections.abc import Callable, Mapping

from aiosipua import Dialog, SipMessage, SipRequest, SipResponse, generate_tag

from antiphon.sip.udp import Address
from antiphon.sip.uris import parameter_in

FIRST_REPEAT_S, SLOWEST_REPEAT_S = 0.5, 4.0
TIMEOUT_S = 32.0  # also how long a finished transaction is kept, to answer repeats

Send = Callable[[SipMessage], None]
Headers = Mapping[str, str]

_REASONS = {420: "Bad Extension", 482: "Loop Detected", 489: "Bad Event", 491: "Request Pending"}  # aiosipua lacks


def tag_of(message: SipMessage, header: str) -> str:
    return parameter_in(message.get_header(header), "tag")


def number_of(message: SipMessage) -> int:
    assert message.cseq
    return message.cseq.seq


def fill(message: SipMessage, headers: Headers | None, body: str) -> None:
    for name, value in (headers or {}).items():
        message.set_header(name, value)
    message.text = body


class _Repeater:
    """Sends now, and ever more slowly until it is stopped."""

    def __init__(self, send: Callable[[], None], slowest_s: float) -> None:
        self._send, self._slowest_s = send, slowest_s
        self._repeat(FIRST_REPEAT_S)

    def stop(self) -> None:
        self._timer.cancel()

    def _repeat(self, wait_s: float) -> None:
        self._send()
        self._timer: asyncio.TimerHandle = asyncio.get_running_loop().call_later(
            wait_s, self._repeat, min(2 * wait_s, self._slowest_s)
        )


class _Transaction:
    def __init__(self, request: SipRequest, send: Send, forget: Callable[[], object]) -> None:
        self.request, self._send, self._forget = request, send, forget
        self._repeater: _Repeater | None = None
        self._expiry: asyncio.TimerHandle | None = None

    def close(self) -> None:
        self.stop_repeating()
        self._keep()
        self._forget()

    def stop_repeating(self) -> None:
        if self._repeater:
            self._repeater.stop()

    def _keep(self) -> None:
        if self._expiry:
            self._expiry.cancel()

    def _close_later(self) -> None:
        self._keep()
        self._expiry = asyncio.get_running_loop().call_later(TIMEOUT_S, self.close)


class Incoming(_Transaction):
    def __init__(self, request: SipRequest, source: Address, send: Send, forget: Callable[[], object] | None) -> None:
        """Without `forget`, nothing remembers it, and it is answered just once."""
        super().__init__(request, send, forget or (lambda: None))
        self.source, self.tag = source, tag_of(request, "To") or generate_tag()
        self.status = 0
        self.on_cancel: Callable[[], None] = lambda: None
        self.on_ack: Callable[[SipRequest | None], None] = lambda ack: None  # told once; None if none came
        self._remembered, self._awaits_ack = forget is not None, False
        self._response: SipResponse | None = None

    def respond(self, status: int, headers: Headers | None = None, body: str = "") -> None:
        """Only the first final answer counts."""
        if self.status >= 200:
            return
        dialog = Dialog(self.request.call_id or "", "" if tag_of(self.request, "To") else self.tag)
        self.status, self._response = status, dialog.create_response(self.request, status, _REASONS.get(status, ""))
        for route in self.request.get_header_values("Record-Route"):
            self._response.add_header("Record-Route", route)
        fill(self._response, headers, body)
        lingers = status >= 200 and self._remembered
        if lingers:
            self._close_later()
        if lingers and self.request.method == "INVITE":
            self._awaits_ack, self._repeater = True, _Repeater(self.repeat, SLOWEST_REPEAT_S)
        else:
            self.repeat()

    def repeat(self) -> None:
        if self._response:
            self._send(self._response)

    def acknowledged(self, ack: SipRequest | None) -> None:
        if self._awaits_ack:
            self.stop_repeating()
            on_ack, self._awaits_ack = self.on_ack, False
            self.on_ack, self.on_cancel = lambda ack: None, lambda: None  # or the call would be kept as long as this
            on_ack(ack)

    def close(self) -> None:
        super().close()
        self.acknowledged(None)


class Outgoing(_Transaction):
    def __init__(self, request: SipRequest, send: Send, forget: Callable[[], object]) -> None:
        super().__init__(request, send, forget)
        self.response: SipResponse | None = None  # the final one; 408 if none came
        self.progress = asyncio.Event()  # set at any response
        self._finished = asyncio.Event()
        self._ack: SipRequest | None = None
        self._invites = request.method == "INVITE"
        self._repeater = _Repeater(lambda: send(request), math.inf if self._invites else SLOWEST_REPEAT_S)
        self._close_later()

    async def final(self) -> SipResponse:
        await self._finished.wait()
        assert self.response
        return self.response

    def receive(self, response: SipResponse) -> None:
        if self.response:
            if self._ack and response.status_code >= 200:
                self._send(self._ack)
        elif response.status_code >= 200:
            self._finish(response)
            if not self._invites:
                self.close()
                return
            self._close_later()
            if response.status_code >= 300:
                self.acknowledge(self._sibling("ACK", response))
        elif self._invites and not self.progress.is_set():
            self.progress.set()
            self.stop_repeating()
            self._keep()  # it may ring for long

    def acknowledge(self, ack: SipRequest) -> None:
        self._ack = ack
        self._send(ack)

    def cancellation(self) -> SipRequest:
        """The CANCEL to send; the INVITE then has a deadline again."""
        self._close_later()
        return self._sibling("CANCEL", self.request)

    def close(self) -> None:
        super().close()
        if not self.response:
            self._finish(SipResponse(status_code=408, reason_phrase="Request Timeout"))

    def _finish(self, response: SipResponse) -> None:
        self.stop_repeating()
        self.response = response
        self.progress.set()
        self._finished.set()

    def _sibling(self, method: str, addressed_like: SipMessage) -> SipRequest:
        sibling = SipRequest(method=method, uri=self.request.uri)
        for name in ("Via", "Max-Forwards", "From", "Call-ID", "Route"):
            for value in self.request.get_header_values(name):
                sibling.add_header(name, value)
        fill(sibling, {"To": addressed_like.get_header("To") or "", "CSeq": f"{number_of(self.request)} {method}"}, "")
        return sibling
