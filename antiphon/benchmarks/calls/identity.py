"""What a run records of the system and the software. None of it can hold a key."""

import contextlib
import importlib.metadata
import platform
from typing import Any, Literal

import httpx2
from pydantic import BaseModel

from antiphon.benchmarks.runs import System
from antiphon.clients.connection import LOOPBACK_NAMES, authorisation
from antiphon.engines.kind import Spec
from antiphon.settings import Settings

_SHAPING_A_CALL = {
    *("language", "device", "threads", "history_tokens", "instructions", "greeting", "check_in_after_s"),
    *("eagerness", "backchannels", "end_call", "lead_ms"),
}
_PACKAGES = ("antiphon", "numpy", "scipy", "onnxruntime", "faster-whisper", "piper-tts")
_HTTP = {"ws": "http", "wss": "https", "http": "http", "https": "https"}
_IN_A_SESSION = {
    "model": ("model",),
    "voice": ("audio", "output", "voice"),
    "transcription": ("audio", "input", "transcription", "model"),
    "turn_detection": ("audio", "input", "turn_detection", "type"),
}


class _Engine(BaseModel):
    id: str
    stage: str
    owned_by: Literal["operator"]


class _Engines(BaseModel):
    data: list[_Engine]


def versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in _PACKAGES} | {"python": platform.python_version()}


def address_of(url: str) -> str:
    """The scheme, host and port."""
    scheme, _, rest = url.partition(":")
    slashes = "//" if rest.startswith("//") else ""
    for mark in "/?#":
        rest = rest.removeprefix("//").partition(mark)[0]
    return f"{scheme}:{slashes}{rest.rpartition('@')[2].partition(';')[0]}"


def of_settings(settings: Settings) -> System:
    engines: dict[str, list[str]] = {}
    for spec in settings.wanted:
        engines.setdefault(spec.stage, []).append(_describe(spec))
    return System(
        engines={stage: "; ".join(specs) for stage, specs in engines.items()},
        settings=settings.model_dump(mode="json", include=_SHAPING_A_CALL),
    )


async def of_server(url: str, key: str | None, session: dict[str, Any]) -> System:
    said = {name: value for name, path in _IN_A_SESSION.items() if (value := _text_at(session, path))}
    return System(address=address_of(url), engines=said | (await _antiphons_engines(url, key) if session else {}))


def _describe(spec: Spec) -> str:
    source = address_of(spec.source) if "://" in spec.source else spec.source
    return f"{spec.name} ({source})" if source not in ("", spec.name) else spec.name


def _text_at(value: Any, path: tuple[str, ...]) -> str | None:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None


async def _antiphons_engines(url: str, key: str | None) -> dict[str, str]:
    """The default of each stage, or nothing from another kind of server."""
    with contextlib.suppress(httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        address = httpx2.URL(url)
        base, found, _ = address.path.rpartition("/realtime")
        if found and address.scheme in _HTTP:
            listing = address.copy_with(scheme=_HTTP[address.scheme], path=f"{base}/models")
            direct = {"all://": None} if address.host in LOOPBACK_NAMES else None
            async with httpx2.AsyncClient(mounts=direct, timeout=10) as http:
                answer = await http.get(listing, headers=authorisation(key))
            return {engine.stage: engine.id for engine in reversed(_Engines.model_validate_json(answer.content).data)}
    return {}
