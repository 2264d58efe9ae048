"""The page's configuration, and the ratings and reports that it sends."""

import asyncio
from collections.abc import Sequence

from aiortc import RTCIceServer
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from antiphon.errors import InputError
from antiphon.metrics import latency, ratings
from antiphon.metrics.report import people
from antiphon.server import bodies
from antiphon.server.access import Guard, Refusal, address_of
from antiphon.server.admission import Admission, Applicant
from antiphon.server.page.files import file_routes
from antiphon.server.page.reports import MAX_AUDIO_S, Reports
from antiphon.settings import Settings


class Page:
    def __init__(
        self, settings: Settings, guard: Guard, admission: Admission, ice_servers: Sequence[RTCIceServer]
    ) -> None:
        self._settings, self._guard, self._ice_servers = settings, guard, ice_servers
        self._admission = admission
        self._reports = Reports(settings.machine.cache)
        self._questions = ratings.questions(settings.rating_question)
        self.routes: list[BaseRoute] = [
            *file_routes("index.html"),
            Route("/page/config", self._config),
            Route("/page/admission", self._would_admit, methods=["POST"]),
            Route("/page/ratings", self._rate, methods=["POST"]),
            Route("/page/report", self._report, methods=["POST"]),
        ]

    async def _config(self, request: Request) -> Response:
        self._guard.caller(request)
        settings = self._settings
        return JSONResponse(
            {
                "storage": settings.record is not None,
                "questions": self._questions,
                "instructions": settings.instructions,
                "eagerness": settings.eagerness,
                "backchannels": settings.backchannels,
                "ice_servers": [
                    {"urls": server.urls}
                    | ({"username": server.username, "credential": server.credential} if server.username else {})
                    for server in self._ice_servers
                ],
                "people": {"per_minute": people.PER_MINUTE, "percent": people.PERCENT},
                "latency_parts": latency.PARTS,
                "report_audio_s": MAX_AUDIO_S,
            },
            headers={"Cache-Control": "no-store"},
        )

    async def _would_admit(self, request: Request) -> Response:
        """Repeats the refusal of a WebSocket, which a browser hides. That one has been counted already."""
        sessions = [self._guard.caller(request)]
        async with self._admission.admit(Applicant(address_of(request), request.query_params, sessions)):
            return Response(status_code=204)

    async def _rate(self, request: Request) -> Response:
        self._guard.caller(request)
        rating = await bodies.validated(request, ratings.RATING)
        if rating.question not in self._questions:
            raise Refusal(400, "invalid_value", "There is no such question.")
        try:
            folder = self._settings.record
            stored = folder is not None and await asyncio.to_thread(ratings.store, folder.expanduser(), rating)
        except InputError as error:
            raise Refusal(507, "not_stored", str(error)) from None
        return JSONResponse({"stored": stored})

    async def _report(self, request: Request) -> Response:
        self._guard.caller(request)
        return await self._reports.make(request)
