"""A call once it is up, whichever side placed it: hold, keys, transfer and hanging up."""

import asyncio
import re
from collections import deque
from typing import Protocol

from aiortp.dtmf import EVENT_TO_DIGIT
from aiosipua import Dialog, DialogState, SipDigestAuth, SipMessage, SipRequest, SipResponse
from aiosipua.utils import format_addr

from antiphon.audio import Audio
from antiphon.errors import CallError
from antiphon.sip import sdp
from antiphon.sip.endpoint import ALLOW, Endpoint
from antiphon.sip.media import Media, Ports
from antiphon.sip.transactions import Headers, Incoming, number_of, tag_of
from antiphon.sip.udp import Address
from antiphon.sip.uris import Uri, parameter_in, uri_in

USER = "antiphon"
TRANSFER_S = 60.0
INFO_KEY_MS = 160


class Line(Protocol):
    """Whoever is on our end."""

    ended: asyncio.Event

    def heard(self, audio: Audio) -> None: ...

    def pressed(self, key: str) -> None: ...

    def hold(self, held: bool) -> None: ...


class Call:
    """Whoever makes one awaits `hang_up` in the end, however it went."""

    def __init__(self, endpoint: Endpoint, dialog: Dialog, peer: Address, login: SipDigestAuth | None) -> None:
        """Every request goes to `peer`, whatever the Contact says, so a call reaches no address but its own."""
        self.dialog, self.peer = dialog, peer
        self.ended = asyncio.Event()
        self.media = Media(peer[0], endpoint.count_refusal)
        self._endpoint, self._login = endpoint, login
        self._line: Line | None = None
        self._describer: sdp.Describer
        self._unacknowledged: set[Incoming] = set()
        self._acknowledged = asyncio.Event()
        self._offering = False  # in a 200, whose ACK will hold the answer
        self._transfer: asyncio.Future[int] | None = None
        self._transfer_after = 0  # the number of our last request before its REFER
        self._info_keys: deque[str] = deque()
        self._pressing: asyncio.Task[None] | None = None
        endpoint.calls[dialog.call_id, dialog.local_tag] = self

    def connect(self, line: Line) -> None:
        self._line = line
        self.media.listen(line.heard, line.pressed)
        if self._held:
            line.hold(True)
        if self.ended.is_set():
            line.ended.set()

    def end(self) -> None:
        self.ended.set()
        if self._line:
            self._line.ended.set()

    async def hang_up(self) -> None:
        self.end()
        self.media.close()
        if self._pressing:
            self._pressing.cancel()
        try:
            await self._finish_setting_up()
            if self.dialog.state is DialogState.CONFIRMED:
                self.dialog.terminate()
                await self._ask("BYE")
        finally:
            self._endpoint.calls.pop((self.dialog.call_id, self.dialog.local_tag), None)

    def press(self, keys: str) -> None:
        if self.ended.is_set():
            return
        if self.media.remote and self.media.remote.keys_type:
            for key in keys:
                self.media.press(key)
        else:
            self._info_keys += keys
            if not self._pressing or self._pressing.done():
                self._pressing = asyncio.create_task(self._press_by_info())

    async def transfer(self, target: str) -> None:
        """RFC 3515. `target` is a SIP address, or a number at the peer."""
        if re.fullmatch(r"\+?[0-9]{1,20}", target):
            target = f"sip:{target}@{format_addr(*self.peer)}"
        headers = self._contact | {
            "Refer-To": f"<{Uri.parse(target).text}>",
            "Referred-By": f"<{self.dialog.local_uri}>",
        }
        if self._transfer or self.ended.is_set():
            raise CallError("the call is over, or is being transferred already")
        self._transfer, self._transfer_after = asyncio.get_running_loop().create_future(), self.dialog.local_cseq
        try:
            async with asyncio.timeout(TRANSFER_S):
                if (status := (await self._ask("REFER", headers)).status_code) >= 300:
                    raise CallError(f"the far end refused to transfer the call (SIP {status})")
                if not 200 <= (status := await self._transfer) < 300:
                    raise CallError(f"the target did not take the call (SIP {status})")
        except TimeoutError:
            raise CallError(f"the target did not answer within {TRANSFER_S:.0f} s") from None
        finally:
            self._transfer = None

    def receive(self, incoming: Incoming) -> None:
        request, dialog = incoming.request, self.dialog
        over = dialog.state is not DialogState.CONFIRMED and request.method in ("INVITE", "UPDATE")
        if over or tag_of(request, "From") != dialog.remote_tag:
            incoming.respond(481)
        elif number_of(request) < dialog.remote_cseq:
            incoming.respond(500)
        else:
            dialog.remote_cseq = number_of(request)
            handlers = {"BYE": self._on_bye, "INFO": self._on_info, "NOTIFY": self._on_notify}
            handlers.get(request.method, self._on_change)(incoming)

    async def _finish_setting_up(self) -> None:
        """Brings a call that is not yet up to where it is over, or can take a BYE."""

    async def _open_media(self, ports: Ports) -> None:
        port = await self.media.open(self._endpoint.address[0], ports)
        self._describer = sdp.Describer((self._endpoint.seen_from(self.peer)[0], port))

    @property
    def _contact(self) -> dict[str, str]:
        return ALLOW | {"Contact": f"<{self._endpoint.contact(self.peer, USER)}>"}

    @property
    def _held(self) -> bool:
        return bool(self.media.remote and self.media.remote.holds)

    async def _ask(self, method: str, headers: Headers | None = None, body: str = "") -> SipResponse:
        return await self._endpoint.exchange(self.dialog, self.peer, self._login, method, headers, body)

    def _agree(self, message: SipMessage) -> sdp.Remote:
        was_held = self._held
        self.media.agree(remote := sdp.read(message, self.peer[0]))
        if self._line and self._held != was_held:
            self._line.hold(self._held)
        return remote

    def _accept(self, incoming: Incoming) -> None:
        """An INVITE or UPDATE. Raises `Unacceptable`, with nothing changed."""
        request, description = incoming.request, ""
        invites, offers = request.method == "INVITE", bool(request.body.strip())
        if offers:
            description = self._describer.answer(self._agree(request), self.media.codec)
        elif invites:
            description, self._offering = self._describer.offer(list(sdp.CODECS), self.media.remote), True
        if invites:
            self._unacknowledged.add(incoming)
            incoming.on_ack = lambda ack: self._on_ack(incoming, ack, holds_answer=not offers)
        self.dialog.remote_target = uri_in(request.get_header("Contact")) or self.dialog.remote_target
        incoming.respond(200, self._contact | (sdp.CONTENT_TYPE if description else {}), description)

    def _on_change(self, incoming: Incoming) -> None:
        if self._offering:
            incoming.respond(491)
            return
        try:
            self._accept(incoming)
        except sdp.Unacceptable:
            self._endpoint.count_refusal("sip_codec")
            incoming.respond(488)

    def _on_ack(self, invite: Incoming, ack: SipRequest | None, *, holds_answer: bool) -> None:
        self._unacknowledged.discard(invite)
        self._acknowledged.set()
        self._offering &= not holds_answer
        try:
            if ack is None:
                self.end()
            elif holds_answer:
                self._agree(ack)
        except sdp.Unacceptable:
            self._endpoint.count_refusal("sip_codec")
            self.end()

    def _on_bye(self, incoming: Incoming) -> None:
        incoming.respond(200)
        self.dialog.terminate()
        self.end()
        for invite in list(self._unacknowledged):
            invite.acknowledged(None)

    def _on_info(self, incoming: Incoming) -> None:
        request = incoming.request
        incoming.respond(200)
        if self._line and (request.content_type or "").lower().startswith("application/dtmf"):
            match = re.match(r"\s*(?:signal\s*=\s*)?([0-9]{1,2}|[*#A-D])(?!\S)", request.text, re.IGNORECASE | re.ASCII)
            if match:
                self._line.pressed(EVENT_TO_DIGIT.get(int(match[1]), "") if match[1].isdigit() else match[1].upper())

    def _on_notify(self, incoming: Incoming) -> None:
        request = incoming.request
        event = (request.get_header("Event") or request.get_header("o") or "").lower()
        if event.partition(";")[0].strip() != "refer":
            incoming.respond(489)
            return
        incoming.respond(200)
        refer = parameter_in(event, "id")
        stale = re.fullmatch("[0-9]{1,10}", refer) and int(refer) <= self._transfer_after
        match = re.match(r"SIP/2\.0 ([0-9]{3})", request.text)
        status = int(match[1]) if match else 100
        last = status >= 200 or (request.get_header("Subscription-State") or "").lower().startswith("terminated")
        if last and not stale and self._transfer and not self._transfer.done():
            self._transfer.set_result(status)

    async def _press_by_info(self) -> None:
        while self._info_keys:
            body = f"Signal={self._info_keys.popleft()}\r\nDuration={INFO_KEY_MS}\r\n"
            await self._ask("INFO", {"Content-Type": "application/dtmf-relay"}, body)
            await asyncio.sleep(INFO_KEY_MS / 1000)
