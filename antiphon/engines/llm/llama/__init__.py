"""Chat models of the Llama architecture on ONNX Runtime, each call with a cache that it keeps across turns."""

from collections.abc import Sequence
from pathlib import Path

from antiphon.engines.llm import Message, Usage
from antiphon.engines.models.store import Recipe
from antiphon.engines.worker import Loader, Remote, Urgency


def recipe(name: str) -> Recipe:
    files = ("model*.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json")
    return Recipe(name, name, files, f"{__name__}.convert:convert", version=1)


def loader(folder: Path, history_tokens: int) -> Loader:
    return Loader(f"{__name__}.model:Model", (folder, history_tokens))


class Llama:
    def __init__(self, model: Remote) -> None:
        self._model = model

    def open(self) -> "_Chat":
        return _Chat(self._model.open())


class _Chat:
    def __init__(self, state: Remote) -> None:
        self._state = state

    async def read_ahead(self, messages: Sequence[Message]) -> None:
        while await self._state.call(Urgency.SPARE, "read_ahead", messages):
            pass

    def generate(self, messages: Sequence[Message], max_tokens: int | None) -> "_Generation":
        return _Generation(self._state, messages, max_tokens)

    def close(self) -> None:
        self._state.close()


class _Generation:
    def __init__(self, state: Remote, messages: Sequence[Message], max_tokens: int | None) -> None:
        self._state = state
        self._request: tuple[Sequence[Message], int | None] | None = (messages, max_tokens)
        self.usage = Usage()

    async def next(self, urgency: Urgency) -> str | None:
        request, self._request = self._request, None
        step: tuple[str | None, Usage] = await self._state.call(urgency, "step", request)
        text, self.usage = step
        return text
