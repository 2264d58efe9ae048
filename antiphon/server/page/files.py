"""The files of the web pages."""

from importlib.resources import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = Path(str(files("antiphon.clients") / "web"))
_SOURCES = "default-src 'self'; img-src 'self' data:; media-src 'self' blob:"
_HEADERS = {
    "Content-Security-Policy": f"{_SOURCES}; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def file_routes(front_page: str) -> list[BaseRoute]:
    def index(_: Request) -> Response:
        return Response((_FOLDER / front_page).read_bytes(), headers=_HEADERS, media_type="text/html")

    return [Route("/", index), Mount("/static", _Revalidated(directory=_FOLDER))]


class _Revalidated(StaticFiles):
    """Or a browser would mix the files of two releases."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response
