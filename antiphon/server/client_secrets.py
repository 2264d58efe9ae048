"""Short-lived keys for browsers. Each holds its own terms, signed, so any server with the same API key takes it."""

import functools
import hashlib
import secrets
import time
from typing import Any, Literal

from itsdangerous import BadData, URLSafeSerializer
from pydantic import BaseModel, Field

PREFIX = "ek_"  # OpenAI's browser SDK insists on it
MAX_LENGTH = 32_000  # it travels in a header


class Expiry(BaseModel):
    anchor: Literal["created_at"] = "created_at"
    seconds: int = Field(600, ge=10, le=7200)


class SecretRequest(BaseModel):
    expires_after: Expiry = Expiry()
    session: dict[str, Any] = {}


class ClientSecrets:
    def __init__(self, api_key: str | None) -> None:
        self._api_key = api_key or secrets.token_urlsafe()

    def make(self, seconds: int, session: dict[str, Any]) -> tuple[str, int]:
        """The secret, and when it expires."""
        expires_at = int(time.time()) + seconds
        return PREFIX + self._signer.dumps([expires_at, session]), expires_at

    def session_of(self, secret: str) -> dict[str, Any] | None:
        """None unless it is ours and still good."""
        if not secret.startswith(PREFIX) or not secret.isascii():
            return None
        try:
            expires_at, session = self._signer.loads(secret.removeprefix(PREFIX))
        except BadData:
            return None
        return dict(session) if time.time() < expires_at else None

    @functools.cached_property
    def _signer(self) -> URLSafeSerializer:
        # Stretched, so that the holder of a secret cannot cheaply try guesses at a weak API key.
        key = hashlib.scrypt(self._api_key.encode(), salt=b"antiphon client secrets", n=1 << 13, r=8, p=1)
        return URLSafeSerializer(key, signer_kwargs={"digest_method": hashlib.sha256})
