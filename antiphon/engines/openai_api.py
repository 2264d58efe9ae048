"""What the routes of an OpenAI-compatible server have in common: the address, the model and the options."""

import asyncio
import json
import re
from collections.abc import Awaitable, Mapping
from typing import Any

from pydantic import BaseModel

from antiphon.engines.http import START_S, Server
from antiphon.engines.kind import Site
from antiphon.errors import InputError
from antiphon.printable import printable

TAKES = "the URL of an OpenAI-compatible server, such as http://127.0.0.1:8080/v1"
OPTIONS = ("model", "key_env", "extra")
OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com")
MAX_LISTED = 20

_PATH = re.compile(r"[/.~]|.*(?:\\|\.gguf$)")


class _Model(BaseModel):
    id: str
    task: str | None = None  # Speaches has recognisers and voices in one list


class _Models(BaseModel):
    data: list[_Model] | None  # Ollama's is null until a model has been pulled


class Api(Server):
    def __init__(self, site: Site) -> None:
        super().__init__(site, usual_path="/v1", idle_route="models")
        self.options = site.spec.options
        self.model = self.options.get("model", "")
        self.at_openai = self.url.host.endswith(OPENAI_HOSTS)
        self._extra = json_object(self.options.get("extra", "{}"))
        if self._extra is None:
            raise InputError('the option extra must be a JSON object, such as {"temperature":0}')

    async def find_model(self, task: str | None = None, preferred: str | None = None) -> None:
        """One that is named is not looked for, since servers take aliases that they do not list."""
        if self.model:
            return
        async with asyncio.timeout(START_S):
            listed = (await self.fetch(_Models, "GET", "models")).data or []
        names = sorted({model.id for model in listed if model.task in (None, task)})
        if not names:
            raise InputError("its server lists no model for this; load one there, or name one with ,model=NAME")
        if len(names) > 1 and preferred not in names:
            more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
            choices = printable(", ".join(names[:MAX_LISTED])) + more
            if any(map(_PATH.match, names)):  # llama.cpp and vLLM may name a model by its file
                self.fail("has several models; add ,model=NAME with one of those in the log", choices)
            raise InputError(f"its server has several models; add ,model=NAME with one of: {choices}")
        self.model = preferred if preferred in names else names[0]

    async def try_out(self, request: Awaitable[object]) -> None:
        """A first request finds a wrong key, model or voice before any caller does, and loads the model."""
        await asyncio.wait_for(request, START_S)

    def fields(self, own: Mapping[str, Any]) -> dict[str, Any]:
        """Of a request. The operator has the last word, and removes a field by setting it to null."""
        merged = {"model": self.model, **own, **(self._extra or {})}
        return {name: value for name, value in merged.items() if value is not None}

    def switch(self, option: str, *, default: bool) -> bool:
        if (value := self.options.get(option)) not in (None, "true", "false"):
            raise InputError(f"the option {option} must be true or false")
        return default if value is None else value == "true"

    def number(self, option: str, *, default: int, least: int, most: int) -> int:
        value = self.options.get(option, str(default))
        if not (value.isdecimal() and least <= int(value) <= most):
            raise InputError(f"the option {option} must be a whole number from {least} to {most}")
        return int(value)


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
