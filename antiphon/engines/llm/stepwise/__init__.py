"""What the language models that run in a worker share. This is the server's end, and `chat.py` is the worker's."""

from antiphon.engines.llm import ChatModel, Prompt, ToolCall, Usage
from antiphon.engines.worker import Remote, Urgency

MAX_CONTEXT = 8192


class Stepwise(ChatModel):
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
