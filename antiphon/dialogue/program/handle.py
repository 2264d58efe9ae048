"""The `CallHandle` that tools and hooks get. They may run on other threads, so it hands their wishes to the loop."""

import asyncio
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from antiphon.dialogue.keypad import KEYS
from antiphon.dialogue.program import Telephone, Turn
from antiphon.dialogue.program.hooks import turn_of
from antiphon.errors import ToolError

if TYPE_CHECKING:
    from antiphon.dialogue.call import Call


class Handle:
    def __init__(self, call: "Call", call_id: str, details: Mapping[str, str]) -> None:
        self.id, self.details = call_id, details
        self.state: dict[str, Any] = {}
        self._call, self._on_loop = call, asyncio.get_running_loop().call_soon_threadsafe

    @property
    def turns(self) -> list[Turn]:
        return [turn for item in list(self._call.history.items) if (turn := turn_of(item))]

    def instruct(self, instructions: str) -> None:
        self._on_loop(self._call.instruct, instructions)

    def say(self, text: str) -> None:
        self._on_loop(self._call.say, text)

    def hang_up(self) -> None:
        self._on_loop(self._call.hang_up)

    def interrupt(self) -> None:
        self._on_loop(self._call.interrupt)

    def press(self, keys: str) -> None:
        if not set(keys) <= KEYS:
            raise ToolError("the keys are 0 to 9, *, # and A to D")
        self._on_loop(self._telephone.press, keys)

    def transfer(self, target: str) -> None:
        self._on_loop(self._call.hang_up, functools.partial(self._telephone.transfer, target))

    @property
    def _telephone(self) -> Telephone:
        if self._call.telephone is None:
            raise ToolError("this line cannot do that")
        return self._call.telephone
