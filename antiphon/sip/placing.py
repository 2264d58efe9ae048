"""A call that we place."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from aiosipua import Dialog, DialogState, SipDigestAuth, SipResponse, generate_call_id, generate_tag

from antiphon.errors import CallError
from antiphon.sip import sdp
from antiphon.sip.call import USER, Call
from antiphon.sip.endpoint import Endpoint, credentials_for
from antiphon.sip.media import Ports
from antiphon.sip.transactions import Outgoing, number_of, tag_of
from antiphon.sip.udp import Address
from antiphon.sip.uris import Uri, uri_in

RING_S = 60.0

_CAUSES = {
    **dict.fromkeys([401, 403, 407], "the call was not allowed"),
    404: "there is no such number",
    408: "nothing answered; check the address, and that this machine is among its peers",
    **dict.fromkeys([486, 600], "the line is busy"),
    488: "the far end has none of our codecs",
    503: "the far end is not ready",
    603: "the call was declined",
}


class OutgoingCall(Call):
    def __init__(
        self, endpoint: Endpoint, to: Uri, peer: Address, caller: Uri | None = None, login: SipDigestAuth | None = None
    ) -> None:
        own = caller.text if caller else endpoint.contact(peer, USER)
        dialog = Dialog(generate_call_id(USER), generate_tag(), local_uri=own, remote_uri=to.text)
        super().__init__(endpoint, dialog, peer, login)
        self._invite: Outgoing | None = None

    async def place(self, ports: Ports, codecs: Sequence[int] = tuple(sdp.CODECS)) -> None:
        """Returns once it is answered. Raises `CallError`."""
        await self._open_media(ports)
        headers, offer = self._contact | sdp.CONTENT_TYPE, self._describer.offer(codecs, None)
        try:
            async with asyncio.timeout(RING_S):
                response = await (invite := self._ring(headers, offer)).final()
                if credentials := credentials_for(response, invite.request, self._login):
                    response = await (invite := self._ring(headers | credentials, offer)).final()
        except TimeoutError:
            raise CallError(f"nobody answered within {RING_S:.0f} s") from None
        if (status := response.status_code) >= 300:
            raise CallError(f"{_CAUSES.get(status, 'the call failed')} (SIP {status})")
        self._confirm(invite, response)
        self._agree(response)

    def _ring(self, headers: dict[str, str], offer: str) -> Outgoing:
        request = self._endpoint.compose(self.dialog, self.peer, "INVITE", headers, offer)
        self._invite = self._endpoint.ask(request, self.peer)
        return self._invite

    def _confirm(self, invite: Outgoing, response: SipResponse) -> None:
        dialog = self.dialog
        dialog.remote_tag, dialog.remote_target = tag_of(response, "To"), uri_in(response.get_header("Contact"))
        dialog.route_set = response.get_header_values("Record-Route")[::-1]
        dialog.confirm()
        numbered_alike = replace(dialog, local_cseq=number_of(invite.request) - 1)
        credentials = {
            name: value
            for name in ("Authorization", "Proxy-Authorization")
            if (value := invite.request.get_header(name))
        }
        invite.acknowledge(self._endpoint.compose(numbered_alike, self.peer, "ACK", credentials))

    async def _finish_setting_up(self) -> None:
        if (invite := self._invite) and self.dialog.state is DialogState.EARLY:
            await invite.progress.wait()  # RFC 3261, 9.1: or the CANCEL could overtake it
            if not invite.response:
                self._endpoint.ask(invite.cancellation(), self.peer)
            if (response := await invite.final()).status_code < 300:  # answered in that very moment
                self._confirm(invite, response)
