"""Chat models behind a server's /v1/chat/completions."""

import contextlib
import functools
from dataclasses import replace
from typing import Any

from antiphon.audio import Audio
from antiphon.engines.kind import Kind, Site
from antiphon.engines.llm import ChatModel, Message, Prompt
from antiphon.engines.llm.openai.completion import Completion
from antiphon.engines.llm.openai.messages import Messages
from antiphon.engines.llm.openai.window import Window, settled
from antiphon.engines.openai_api import OPTIONS, TAKES, Api

MAX_TOKENS = 400  # over a minute of speech
TRIAL_TOKENS = 16
EARLY_TRIM = 0.8  # of the history's share: reading ahead trims first, so that a reply does not pay for it


class RemoteChatModel(ChatModel):
    def __init__(self, api: Api, history_tokens: int, *, hears: bool) -> None:
        self.hears, self._api, self._history_tokens = hears, api, history_tokens
        self._max_tokens = api.number("max_tokens", default=MAX_TOKENS, least=1, most=100_000)
        self._reads_ahead = api.switch("read_ahead", default=api.private)

    def open(self) -> "_Chat":
        return _Chat(self._api, Window(self._history_tokens), self._max_tokens, reads_ahead=self._reads_ahead)


class _Chat:
    def __init__(self, api: Api, window: Window, max_tokens: int, *, reads_ahead: bool) -> None:
        self._api, self._window, self._max_tokens, self._reads_ahead = api, window, max_tokens, reads_ahead
        self._messages = Messages()
        self._reading: tuple[Prompt, Completion] | None = None

    async def read_ahead(self, prompt: Prompt) -> None:
        """The turn in progress is left out: its few words are not worth a request that the reply might queue behind."""
        if self._reads_ahead and prompt.messages[-1].role != "tool":  # a result is answered at once
            known = Prompt(self._window.fit(settled(prompt.messages), slack=EARLY_TRIM), prompt.tools, max_tokens=1)
            if self._reading is None or self._reading[0] != known:
                self.close()
                self._reading = known, Completion(self._api, self._fields(known), 1)
                await self._reading[1].ended()
                return
        self._api.stand_by()

    def generate(self, prompt: Prompt) -> Completion:
        prompt = replace(prompt, messages=self._window.fit(prompt.messages, slack=1))
        if self._reading and not _leads_to(self._reading[0], prompt):
            self.close()
        # While one slot of llama.cpp is reading ahead, it would give the reply to another, which has read nothing.
        after = self._reading[1] if self._reading else None
        return Completion(self._api, self._fields(prompt), prompt.max_tokens or self._max_tokens, after)

    def close(self) -> None:
        if self._reading:
            self._reading[1].close()
            self._reading = None

    def _fields(self, prompt: Prompt) -> dict[str, Any]:
        fields: dict[str, Any] = {"messages": self._messages.of(prompt.messages)}
        if prompt.tools:
            fields["tools"] = [{"type": "function", "function": vars(tool)} for tool in prompt.tools]
            # vLLM refuses a choice with no tools. All take "auto" when none is given.
            fields["tool_choice"] = None if prompt.tool_choice == "auto" else prompt.tool_choice
        return fields


def _leads_to(earlier: Prompt, later: Prompt) -> bool:
    return earlier.tools == later.tools and earlier.messages == later.messages[: len(earlier.messages)]


async def _start(site: Site, *, hears: bool) -> RemoteChatModel:
    model = RemoteChatModel(api := Api(site), site.machine.history_tokens, hears=hears)
    await api.find_model()
    greeting = Message("", "user", "Hello.", audio=Audio.silence(1, 16000) if hears else None)
    prompt = Prompt([Message("", "system", "Be brief."), greeting], max_tokens=TRIAL_TOKENS)
    with contextlib.closing(model.open().generate(prompt)) as trial:
        await api.try_out(trial.check())
    return model


KIND = Kind(
    "a server's /v1/chat/completions: llama.cpp, vLLM, Ollama, OpenAI",
    functools.partial(_start, hears=False),
    takes=TAKES,
    options=(*OPTIONS, "max_tokens", "read_ahead"),
)
AUDIO_KIND = replace(
    KIND,
    summary="the same for a model that hears the user's audio, such as Qwen2-Audio or Qwen-Omni",
    start=functools.partial(_start, hears=True),
)
