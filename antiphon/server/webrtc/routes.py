"""POST /v1/realtime/calls, and hanging up."""

import asyncio
from collections.abc import Sequence

from aiortc import RTCIceServer, RTCSessionDescription
from starlette.requests import Request
from starlette.responses import Response

from antiphon.dialogue.history import new_id
from antiphon.rtc.peer import LOOPBACK, interface_addresses
from antiphon.server import bodies
from antiphon.server.access import Guard, Refusal, address_of, is_loopback
from antiphon.server.admission import Admission, Applicant, details_of
from antiphon.server.transport import Transport
from antiphon.server.webrtc import offer
from antiphon.server.webrtc.line import LEAD_S, Line
from antiphon.settings import Settings


class Calls(Transport):
    def __init__(
        self, settings: Settings, guard: Guard, admission: Admission, ice_servers: Sequence[RTCIceServer]
    ) -> None:
        super().__init__(settings, guard, admission)
        self._ice_servers = ice_servers
        self._lines: dict[str, Line] = {}

    async def create(self, request: Request) -> Response:
        with self.admission.counting_refusals():
            sessions = [self.guard.caller(request)]
            if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
                parts = await bodies.text_parts(request)
                sdp = parts.get("sdp", "")
                sessions.append(await bodies.json_object(parts.get("session", "{}")))
            else:
                sdp = (await bodies.read(request)).decode(errors="replace")
            address = address_of(request)
            beyond_loopback = bool(self._ice_servers) or not is_loopback(address)
            description = offer.checked(sdp, reaches_out=beyond_loopback)
            addresses = [LOOPBACK] * is_loopback(address) + interface_addresses() * beyond_loopback
            applicant = Applicant(address, details_of(request.query_params, "webrtc"), sessions, LEAD_S)
            call_id, answer = new_id("rtc"), asyncio.get_running_loop().create_future()
            self.start_call(self._run(call_id, applicant, description, addresses, answer))
            place = {"Location": f"{request.url.path}/{call_id}"}
            return Response(await asyncio.shield(answer), 201, place, "application/sdp")

    async def hang_up(self, request: Request) -> Response:
        self.guard.caller(request)
        if (line := self._lines.get(request.path_params["call_id"])) is None:
            raise Refusal(404, "call_not_found", "There is no call with this id.")
        line.ended.set()
        return Response()

    async def _run(
        self,
        call_id: str,
        applicant: Applicant,
        description: RTCSessionDescription,
        addresses: Sequence[str],
        answer: asyncio.Future[str],
    ) -> None:
        line = self._lines[call_id] = Line(self._ice_servers)
        try:
            with self.ending(line.ended.set):
                async with self.admission.admit(applicant) as terms:
                    answer.set_result(await line.answer(description, addresses))
                    if winding_down := await line.carry(terms):
                        self.admission.see_out(winding_down)
        except Exception as error:
            if answer.done():
                raise
            answer.set_exception(error)
        finally:
            if not answer.done():
                answer.set_exception(Refusal(503, "not_ready", "The server is stopping."))
            del self._lines[call_id]
            await line.close()
