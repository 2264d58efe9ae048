"""Who may call."""

import hmac
import ipaddress

from starlette.datastructures import URL
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

KEY_PROTOCOL = "openai-insecure-api-key."  # browsers cannot set a header, so they offer the key as a subprotocol


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def response(self) -> JSONResponse:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        return JSONResponse({"error": {"type": kind, "code": self.code, "message": str(self)}}, self.status)


def check(request: HTTPConnection, api_key: str | None) -> None:
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if origin is not None and origin.lower().partition("://")[2] != host.lower():
        raise Refusal(403, "origin_not_allowed", "A page from another origin cannot connect.")
    if api_key is None:
        # A stranger's name that resolves to 127.0.0.1 would make their page same-origin.
        if not (_names_loopback(host) and request.client and is_loopback(request.client.host)):
            raise Refusal(403, "host_not_allowed", "With no API key set, only localhost can connect.")
    elif not any(hmac.compare_digest(key.encode(), api_key.encode()) for key in _offered_keys(request)):
        raise Refusal(401, "invalid_api_key", "The API key is missing or wrong.")


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(URL(f"//{host}").hostname)
    except ValueError:
        return False


def _offered_keys(request: HTTPConnection) -> list[str]:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    protocols = [
        name.removeprefix(KEY_PROTOCOL)
        for name in request.scope.get("subprotocols", [])
        if name.startswith(KEY_PROTOCOL)
    ]
    return [token.strip(), *protocols] if scheme.lower() == "bearer" else protocols
