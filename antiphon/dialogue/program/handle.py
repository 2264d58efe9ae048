"""The `CallHandle` that tools and hooks get. They may run on other threads, so it hands their wishes to the loop."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from antiphon.dialogue.program import Turn
from antiphon.dialogue.program.hooks import turn_of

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
