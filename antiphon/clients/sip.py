"""A SIP call, as a softphone would place it: sip:USER@HOST[:PORT][?codec=pcmu|pcma|g722]."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator

from antiphon.clients.connection import Connection
from antiphon.clients.line import AudioLine
from antiphon.errors import CallError
from antiphon.sip import sdp, udp
from antiphon.sip.call import Call
from antiphon.sip.endpoint import Endpoint
from antiphon.sip.media import Ports
from antiphon.sip.placing import OutgoingCall
from antiphon.sip.uris import USUAL_PORT, Uri

GOODBYE_S = 2.0
_CODECS = {f"codec={name.lower()}": number for number, name in sdp.CODECS.items()}


class SipLine(AudioLine):
    def __init__(self, call: Call) -> None:
        super().__init__(call.media.rate, call.media.send)
        self.call, self.ended = call, asyncio.Event()
        self.keys = ""  # that the far end has pressed
        call.connect(self)

    def pressed(self, key: str) -> None:
        self.keys += key

    def hold(self, held: bool) -> None:
        """A caller talks on regardless; the call sends none of it."""


@contextlib.asynccontextmanager
async def dial(url: str, key: str | None) -> AsyncIterator[Connection]:
    """SIP has no use for the key: a server knows its callers by their address."""
    address, _, option = url.partition("?")
    if (codec := _CODECS.get(option.lower() or "codec=pcmu")) is None:
        raise CallError(f"a sip: URL may end in one of ?{', ?'.join(_CODECS)}")
    to = Uri.parse(address)
    peer = (await udp.resolve(to.host))[0], to.port or USUAL_PORT
    endpoint = Endpoint(lambda host: False, lambda invite: invite.respond(486), lambda reason: None)
    async with endpoint.listening((udp.own_host_towards(peer), 0)):
        call = OutgoingCall(endpoint, to, peer)
        try:
            await call.place(Ports(20000 + secrets.randbelow(10000), 32000), [codec])
            line = SipLine(call)
            watching = asyncio.create_task(line.ended.wait())
            watching.add_done_callback(lambda _: line.lose())
            yield line
        finally:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(call.hang_up(), GOODBYE_S)
