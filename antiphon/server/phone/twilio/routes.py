"""The webhook that answers a call, and the door of its stream. Twilio's signature takes the place of the API key."""

import contextlib
from collections.abc import Sequence
from urllib.parse import parse_qsl

from starlette.datastructures import FormData
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from antiphon.carriers.twilio import SIGNATURE_HEADER, STREAM_PATH, WEBHOOK_PATH, RequestValidator, Start, VoiceResponse
from antiphon.server import bodies, transport
from antiphon.server.access import Guard, Refusal
from antiphon.server.admission import Admission, Applicant
from antiphon.server.phone.twilio.stream import SESSION, Stream, messages
from antiphon.settings import Settings

MAX_FIELDS = 200
# The stream is not told these, so the webhook's fields are passed on as its parameters.
_PASSED_ON = {"from": "From", "to": "To", "direction": "Direction"}


class Transport(transport.Transport):
    def __init__(self, settings: Settings, guard: Guard, admission: Admission) -> None:
        super().__init__(settings, guard, admission)
        assert settings.twilio_auth_token
        self._validator = RequestValidator(settings.twilio_auth_token.get_secret_value())
        self._public_url = (settings.public_url or "").rstrip("/")
        self.address = f"{self._public_url}{WEBHOOK_PATH} (Twilio's webhook)"

    @property
    def routes(self) -> Sequence[BaseRoute]:
        return [Route(WEBHOOK_PATH, self._answer, methods=["POST"]), WebSocketRoute(STREAM_PATH, self._stream)]

    async def _answer(self, request: Request) -> Response:
        base, query = self._base_url(request, WEBHOOK_PATH), request.url.query
        with self.admission.counting_refusals():
            fields = await _fields(request)
            self._check_signature(request, [f"{base}{WEBHOOK_PATH}{'?' * bool(query)}{query}"], fields)
        orders = VoiceResponse()
        try:
            with self.admission.counting_refusals():
                self.admission.check_room()
        except Refusal:
            orders.reject(reason="busy")
        else:
            stream = orders.connect().stream(url=_stream_url(base))
            for name, field in _PASSED_ON.items():
                if value := fields.get(field):
                    stream.parameter(name=name, value=value)
            orders.hangup()  # reached when the stream closes
        return Response(str(orders), media_type="text/xml")

    async def _stream(self, socket: WebSocket) -> None:
        url = _stream_url(self._base_url(socket, STREAM_PATH))
        try:
            with self.admission.counting_refusals():
                self._check_signature(socket, [url, f"{url}/"], FormData())  # Twilio may sign either
                self.admission.check_room()  # before the handshake, so that a proxy can try another server
        except Refusal as refusal:
            await socket.send_denial_response(refusal.response())
            return
        await socket.accept()
        incoming = messages(socket, self._count_malformed)
        greeted = False
        async for received in incoming:
            if received.event == "start" and received.start:
                with contextlib.suppress(Refusal), self.admission.counting_refusals():
                    async with self.admission.admit(_applicant(received.start)) as terms:
                        stream = Stream(terms, received.stream_sid, self._count_malformed)
                        self.admission.see_out(await stream.carry(socket, incoming))
                break
            if received.event != "connected" or greeted:
                self._count_malformed()
                break
            greeted = True
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # Twilio may have closed it first
            await socket.close()

    def _base_url(self, request: HTTPConnection, path: str) -> str:
        """As Twilio knows it, with any path under which the app is mounted."""
        return self._public_url or str(request.url.replace(query="")).removesuffix(path)

    def _check_signature(self, request: HTTPConnection, urls: Sequence[str], fields: FormData) -> None:
        signature = request.headers.get(SIGNATURE_HEADER, "")
        with contextlib.suppress(ValueError):  # from a Host header that makes no URL
            if any(self._validator.validate(url, fields, signature) for url in urls):
                return
        raise Refusal(403, "twilio_unsigned", "Twilio's signature is missing, or is for another token or URL.")

    def _count_malformed(self) -> None:
        self.admission.count_refusal("twilio_malformed")


async def _fields(request: Request) -> FormData:
    body = (await bodies.read(request)).decode(errors="replace")
    try:
        return FormData([*parse_qsl(body, keep_blank_values=True, max_num_fields=MAX_FIELDS)])
    except ValueError:
        raise Refusal(400, "twilio_malformed", "The form has too many fields.") from None


def _stream_url(base: str) -> str:
    return (f"ws{base.removeprefix('http')}" if base.startswith("http") else base) + STREAM_PATH


def _applicant(start: Start) -> Applicant:
    details = {name: start.parameters[name] for name in _PASSED_ON if name in start.parameters}
    person = "to" if details.get("direction") == "outbound-api" else "from"
    details |= {"transport": "twilio", "call_sid": start.call_sid}
    # With no address it gets the remote lead, which it needs even behind a proxy on loopback.
    return Applicant(None, details, [SESSION], number=details.get(person, ""))
