"""A call that a peer places."""

from aiosipua import Dialog, DialogState, SipDigestAuth

from antiphon.sip import sdp
from antiphon.sip.call import Call
from antiphon.sip.endpoint import Endpoint
from antiphon.sip.media import Ports
from antiphon.sip.transactions import Incoming, number_of, tag_of
from antiphon.sip.uris import uri_in


class IncomingCall(Call):
    def __init__(self, endpoint: Endpoint, invite: Incoming, login: SipDigestAuth | None) -> None:
        request = invite.request
        dialog = Dialog(
            request.call_id or "",
            local_tag=invite.tag,
            remote_tag=tag_of(request, "From"),
            local_uri=uri_in(request.get_header("To")),
            remote_uri=uri_in(request.get_header("From")),
            route_set=request.get_header_values("Record-Route"),
            remote_cseq=number_of(request),
        )
        super().__init__(endpoint, dialog, invite.source, login)
        self._invite = invite
        invite.on_cancel = self.end
        invite.respond(100)

    def check_offer(self) -> None:
        """Raises `Unacceptable`."""
        if self._invite.request.body.strip():
            sdp.read(self._invite.request, self.peer[0])

    def reject(self, status: int) -> None:
        self._invite.respond(status)

    async def answer(self, ports: Ports) -> bool:
        """Whether the call is up. No audio is sent before the ACK, which a forged source address cannot give."""
        await self._open_media(ports)
        if not self.ended.is_set():
            self._accept(self._invite)
            self.dialog.confirm()
            await self._acknowledged.wait()
        return not self.ended.is_set()

    async def _finish_setting_up(self) -> None:
        self.reject(487 if self.dialog.state is DialogState.TERMINATED else 503)
