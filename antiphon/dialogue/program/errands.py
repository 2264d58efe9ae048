"""Runs the server's tools beside the conversation, which goes on meanwhile."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from antiphon.dialogue.events import Response
from antiphon.dialogue.failures import stray_cancel_as_error
from antiphon.dialogue.history import Item
from antiphon.dialogue.program import CallHandle, ServerTool
from antiphon.engines.llm import ToolCall
from antiphon.errors import ToolError

log = logging.getLogger(__name__)

TOOL_DEADLINE_S = 60.0
MAX_RESULT_CHARACTERS = 8000  # more would push the conversation out of a model's context


@dataclass(frozen=True)
class Round:
    """The results of the tools that one response called."""

    response: Response
    results: list[Item]


class Errands:
    def __init__(self, tools: Mapping[str, ServerTool], handle: CallHandle, on_result: Callable[[], None]) -> None:
        self._tools, self._handle, self._on_result = tools, handle, on_result
        self._rounds: dict[Response, list[asyncio.Task[Item]]] = {}

    @property
    def outstanding(self) -> bool:
        return bool(self._rounds)

    def start(self, response: Response, call: ToolCall) -> None:
        task = asyncio.create_task(self._run(call))
        task.add_done_callback(lambda _: self._on_result())
        self._rounds.setdefault(response, []).append(task)

    def take_finished(self) -> list[Round]:
        done = [response for response, tasks in self._rounds.items() if all(task.done() for task in tasks)]
        return [Round(response, [task.result() for task in self._rounds.pop(response)]) for response in done]

    async def finish(self) -> None:
        """A tool that has begun to act is not stopped half-way because the caller left."""
        await asyncio.gather(*(task for tasks in self._rounds.values() for task in tasks))

    async def _run(self, call: ToolCall) -> Item:
        deadline = asyncio.timeout(TOOL_DEADLINE_S)
        try:
            if call.name not in self._tools:
                raise ToolError(f"there is no tool named {call.name}")
            async with deadline:
                with stray_cancel_as_error():
                    result = await self._tools[call.name].run(call.arguments, self._handle)
        except ToolError as error:
            result = f"Error: {error}"
        except Exception:
            # Its message may hold what the caller should not hear, so it goes to the log alone.
            log.exception("The tool %s failed", call.name)
            result = "Error: the tool did not answer in time." if deadline.expired() else "Error: the tool failed."
        if len(result) > MAX_RESULT_CHARACTERS:
            result = f"{result[:MAX_RESULT_CHARACTERS]} [the rest is cut off]"
        return Item("tool", result, call=call, private=True)
