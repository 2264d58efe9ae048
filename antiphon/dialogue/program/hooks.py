"""Runs one call's hooks in order, beside the conversation. One that fails or hangs harms nothing."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable

from antiphon.dialogue.failures import stray_cancel_as_error
from antiphon.dialogue.history import History, Item
from antiphon.dialogue.program import CallHandle, Program, Turn

log = logging.getLogger(__name__)

HOOK_DEADLINE_S = 30.0


def turn_of(item: Item) -> Turn | None:
    if item.role not in ("user", "assistant") or not item.text.strip():
        return None
    return Turn("user" if item.role == "user" else "assistant", item.text.strip(), not item.complete)


class Hooks:
    def __init__(self, program: Program, handle: CallHandle, history: History) -> None:
        self._program, self._handle, self._history = program, handle, history
        self._unreported: list[Item] = []
        self._due: asyncio.Queue[Callable[[], Awaitable[object]] | None] = asyncio.Queue()
        self._task = asyncio.create_task(self._run())
        for hook in program.on_start:
            self._due.put_nowait(functools.partial(hook, handle))

    def note(self, item: Item) -> None:
        if self._program.on_turn:
            kept = set(self._history.items)  # or a client that never asks for a response could pile items up here
            self._unreported = [*(earlier for earlier in self._unreported if earlier in kept), item]

    def report_turns(self) -> None:
        """Called once they are final: a turn that was taken back, and its hasty reply, are never reported."""
        items, self._unreported = self._unreported, []
        for item in items:
            if item in self._history.items and (turn := turn_of(item)):
                for hook in self._program.on_turn:
                    self._due.put_nowait(functools.partial(hook, self._handle, turn))

    async def finish(self) -> None:
        self.report_turns()
        for hook in self._program.on_end:
            self._due.put_nowait(functools.partial(hook, self._handle))
        self._due.put_nowait(None)
        await self._task

    async def _run(self) -> None:
        while hook := await self._due.get():
            try:
                async with asyncio.timeout(HOOK_DEADLINE_S):
                    with stray_cancel_as_error():
                        await hook()
            except Exception:
                log.exception("A hook failed")
