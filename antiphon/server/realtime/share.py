"""One call's share of the server. While there are other calls, a client that takes more is made to wait."""

import asyncio
from collections.abc import Callable

from antiphon import timeline
from antiphon.server.allowance import Allowance

# Each is a burst, and an amount for each second.
ASKS = 20, 2  # responses, commits and recordings: a captioner may commit every second
AUDIO_S = 120, 5
LOOP_S = 0.3, 0.2
ASKS_PER_LLM_SECOND = 4  # so a loop gets half a lane of a local language model at most
LONGEST_STEP_S = 0.06  # a request that took longer was waiting, while the loop served others


class Share:
    def __init__(self, has_company: Callable[[], bool]) -> None:
        self._has_company = has_company
        self._asks, self._audio, self._loop = Allowance(*ASKS), Allowance(*AUDIO_S), Allowance(*LOOP_S)

    async def ask(self) -> None:
        """Before the client sets a model to work."""
        await self._spend(self._asks, 1)

    async def heard(self, seconds: float) -> None:
        await self._spend(self._audio, seconds)

    async def computed(self, seconds: float) -> None:
        await self._spend(self._loop, min(seconds, LONGEST_STEP_S))

    def note(self, entry: timeline.Entry) -> None:
        if isinstance(entry, timeline.Work) and entry.engine == "llm" and self._has_company():
            self._asks.spend(ASKS_PER_LLM_SECOND * entry.ran_s)

    async def _spend(self, allowance: Allowance, amount: float) -> None:
        if self._has_company() and (wait_s := allowance.spend(amount)):
            await asyncio.sleep(wait_s)
