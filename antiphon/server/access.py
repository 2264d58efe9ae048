"""Who may call."""

import hmac
import ipaddress
from collections.abc import Collection
from typing import Any

from starlette.datastructures import URL
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from antiphon.server.client_secrets import PREFIX, ClientSecrets

KEY_PROTOCOL = "openai-insecure-api-key."  # browsers cannot set a header, so they offer the key as a subprotocol
MAX_KEYS = 2  # among the subprotocols, so that one request cannot try thousands


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def address_of(request: HTTPConnection) -> str | None:
    """None for a request from loopback to another name: that is a proxy which does not say who called."""
    address = request.client and request.client.host
    return None if is_loopback(address) and not _names_loopback(request.headers.get("host", "")) else address


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def response(self) -> JSONResponse:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        return JSONResponse({"error": {"type": kind, "code": self.code, "message": str(self)}}, self.status)


def refuse(_: HTTPConnection, refusal: Exception) -> JSONResponse:
    """An app's handler of `Refusal`."""
    assert isinstance(refusal, Refusal)
    return refusal.response()


class Guard:
    def __init__(self, api_key: str | None, allowed_origins: Collection[str]) -> None:
        self.secrets = ClientSecrets(api_key)
        self._api_key, self._origins = api_key, {origin.lower().rstrip("/") for origin in allowed_origins}

    def operator(self, request: HTTPConnection) -> None:
        """A client secret will not do."""
        self._check_origin(request)
        self._check_host(request)
        offered = _offered_keys(request)
        if self._api_key and not any(hmac.compare_digest(key.encode(), self._api_key.encode()) for key in offered):
            raise Refusal(401, "invalid_api_key", "The API key is missing, wrong or expired.")

    def caller(self, request: HTTPConnection) -> dict[str, Any]:
        """Returns the session that its client secret holds, if it has one."""
        for key in _offered_keys(request):
            if (session := self.secrets.session_of(key)) is not None:
                self._check_host(request)
                return session
        self.operator(request)
        if any(key.startswith(PREFIX) and key != self._api_key for key in _offered_keys(request)):
            raise Refusal(401, "invalid_api_key", "The client secret is wrong or expired.")
        return {}

    def _check_origin(self, request: HTTPConnection) -> None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if origin is not None and origin.lower().partition("://")[2] != host and origin.lower() not in self._origins:
            raise Refusal(403, "origin_not_allowed", "A page from another origin needs a valid client secret.")

    def _check_host(self, request: HTTPConnection) -> None:
        # A stranger's name that resolves to 127.0.0.1 would make their page same-origin.
        if self._api_key is None and not is_loopback(address_of(request)):
            raise Refusal(403, "host_not_allowed", "With no API key set, only localhost can connect.")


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
    ][:MAX_KEYS]
    return [token.strip(), *protocols] if scheme.lower() == "bearer" else protocols
