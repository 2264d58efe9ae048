"""One streamed reply. It is read as fast as it comes, which frees the server and the connection for the next."""

import asyncio
import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import httpx2
from pydantic import BaseModel

from antiphon.engines.http import as_json
from antiphon.engines.llm import ToolCall, Usage
from antiphon.engines.llm.openai.unspoken import Unspoken
from antiphon.engines.openai_api import Api, json_object
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError

MAX_TOKEN_LETTERS, SPARE_LETTERS = 16, 1000  # a stream longer than its tokens could be is cut off
TOKENS_FOR_A_WORD = 32  # with more than these, a reply that has no word has spent them on something else
WAIT_FOR_EARLIER_S = 5.0
WAIT_FOR_END_S = 1.0  # after the last token: for the usage, and for the end that lets the connection be used again


class _Function(BaseModel):
    name: str | None = None
    arguments: str | None = None


class _Fragment(BaseModel):
    index: int = 0
    id: str | None = None
    function: _Function | None = None


class _Delta(BaseModel):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_Fragment] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class Completion:
    def __init__(self, api: Api, fields: Mapping[str, Any], max_tokens: int, after: "Completion | None" = None) -> None:
        self.usage = Usage()
        self._api, self._max_tokens = api, max_tokens
        self._parts: asyncio.Queue[str | ToolCall | None] = asyncio.Queue()
        self._said_something = False
        self._error: Exception | None = None
        self._task = asyncio.create_task(self._run(fields, after))
        self._task.add_done_callback(lambda _: self._parts.put_nowait(None))

    async def next(self, urgency: Urgency) -> str | ToolCall | None:
        if (part := await self._parts.get()) is None:
            self._parts.put_nowait(None)
            await self.check()
            if self.usage.cut_short and not self._said_something and self._max_tokens > TOKENS_FOR_A_WORD:
                raise EngineError("the model ran out of tokens before it said anything; if it reasons, turn that off")
        return part

    def close(self) -> None:
        self._task.cancel()

    async def ended(self) -> None:
        """It goes on if this wait is cancelled."""
        await asyncio.wait([self._task])

    async def check(self) -> None:
        await self.ended()
        if self._error:
            raise self._error

    async def _run(self, fields: Mapping[str, Any], after: "Completion | None") -> None:
        if after and not after._task.done():
            await asyncio.wait([after._task], timeout=WAIT_FOR_EARLIER_S)
            after.close()
        try:
            calls, tried_to_call = await self._request(fields)
            if fields.get("tool_choice") != "none":
                for call in calls:
                    self._give(call)
            elif tried_to_call and not self._said_something:  # Ollama ignores the choice
                await self._request({"messages": fields["messages"]})
        except Exception as error:
            self._error = error

    async def _request(self, fields: Mapping[str, Any]) -> tuple[list[ToolCall], bool]:
        """Gives out the text. Returns the whole tool calls, and whether the model began any."""
        # OpenAI's reasoning models refuse the older name, which is the only one that Ollama reads.
        limit = "max_completion_tokens" if self._api.at_openai else "max_tokens"
        body = {**fields, limit: self._max_tokens, "stream": True, "stream_options": {"include_usage": True}}
        unspoken, calls = Unspoken(), _Calls()
        with contextlib.suppress(TimeoutError):
            async with (
                self._api.stream("POST", "chat/completions", **as_json(self._api.fields(body))) as response,
                asyncio.timeout(None) as ending,
            ):
                await self._read(response, unspoken, calls, ending)
        self._give(unspoken.flush())
        return calls.whole(cut_short=self.usage.cut_short), bool(calls.begun) or "tool_call" in unspoken.seen

    async def _read(
        self, response: httpx2.Response, unspoken: Unspoken, calls: "_Calls", ending: asyncio.Timeout
    ) -> None:
        def expect_the_end() -> None:
            ending.reschedule(ending.when() or asyncio.get_running_loop().time() + WAIT_FOR_END_S)

        self.usage, letters_left = Usage(), SPARE_LETTERS + self._max_tokens * MAX_TOKEN_LETTERS
        async for event in httpx2.EventSource(response):
            letters_left -= 1
            if event.data == "[DONE]":
                expect_the_end()
            elif event.data:
                chunk = self._api.parse(_Chunk, event.data)
                if chunk.error:
                    self._api.fail("failed during the reply", str(chunk.error))
                for choice in (chunk.choices or [])[:1]:
                    delta = choice.delta or _Delta()
                    text = delta.content or delta.refusal or ""
                    letters_left -= len(text) + sum(map(calls.add, delta.tool_calls or []))
                    self._give(unspoken.push(text))
                    if choice.finish_reason:
                        self.usage = replace(self.usage, cut_short=choice.finish_reason == "length")
                        expect_the_end()
                if chunk.usage:
                    self.usage = Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens, self.usage.cut_short)
            if letters_left < 0:
                self.usage = replace(self.usage, cut_short=True)
                return
        if ending.when() is None:
            self._api.fail("stopped in the middle of the reply")

    def _give(self, part: str | ToolCall) -> None:
        if isinstance(part, str) and not self._said_something:
            part = part.lstrip()
        if part:
            self._said_something = True
            self._parts.put_nowait(part)


class _Calls:
    """Joins the fragments of tool calls."""

    def __init__(self) -> None:
        self.begun: list[ToolCall] = []
        self._places: dict[int, int] = {}

    def add(self, fragment: _Fragment) -> int:
        """Returns how many letters it took."""
        function, place = fragment.function or _Function(), self._places.get(fragment.index)
        name, arguments, its_id = function.name or "", function.arguments or "", fragment.id or ""
        # Some servers number every call 0.
        if place is None or (name and its_id and its_id != self.begun[place].id):
            place = self._places[fragment.index] = len(self.begun)
            self.begun.append(ToolCall("", "", its_id))
        call = self.begun[place]
        self.begun[place] = ToolCall(call.name or name, call.arguments + arguments, call.id)
        return 1 + len(name) + len(arguments) + (0 if call.name else len(its_id))

    def whole(self, *, cut_short: bool) -> list[ToolCall]:
        """Without the server's ids, which need not be unique over a call."""
        calls = [call for call in self.begun if call.name]
        if cut_short:
            calls = [call for call in calls if json_object(call.arguments) is not None]
        return [ToolCall(call.name, call.arguments or "{}") for call in calls]
