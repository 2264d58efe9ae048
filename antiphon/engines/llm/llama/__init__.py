"""Chat models of the Llama architecture on ONNX Runtime, each call with a cache that it keeps across turns."""

from antiphon.engines.kind import Kind, Site
from antiphon.engines.llm import ChatModel, Prompt, ToolCall, Usage
from antiphon.engines.models.store import Recipe
from antiphon.engines.worker import Remote, Urgency


def recipe(name: str) -> Recipe:
    files = ("model*.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json")
    return Recipe(name, name, files, f"{__name__}.convert:convert", version=1)


class Llama(ChatModel):
    def __init__(self, model: Remote) -> None:
        self._model = model

    def open(self) -> "_Chat":
        return _Chat(self._model.open())


class _Chat:
    def __init__(self, state: Remote) -> None:
        self._state = state

    async def read_ahead(self, prompt: Prompt) -> None:
        while await self._state.call(Urgency.SPARE, "read_ahead", prompt):
            pass

    def generate(self, prompt: Prompt) -> "_Generation":
        return _Generation(self._state, prompt)

    def close(self) -> None:
        self._state.close()


class _Generation:
    def __init__(self, state: Remote, prompt: Prompt) -> None:
        self._state = state
        self._request: Prompt | None = prompt
        self.usage = Usage()

    async def next(self, urgency: Urgency) -> str | ToolCall | None:
        request, self._request = self._request, None
        step: tuple[str | ToolCall | None, Usage] = await self._state.call(urgency, "step", request)
        text, self.usage = step
        return text

    def close(self) -> None:
        """Nothing is generated unless it is asked for."""


async def _start(site: Site) -> Llama:
    return Llama(await site.host(f"{__name__}.model:Model", site.folder, site.machine.history_tokens))


KIND = Kind(
    "a chat model of the Llama architecture on the embedded runtime, at four bits",
    _start,
    takes="a hub name or a folder of safetensors",
    recipe=recipe,
    embedded=True,
)
