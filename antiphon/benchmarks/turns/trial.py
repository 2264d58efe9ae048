"""What the trials of one scenario share: how they place calls, and the form of their results."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from antiphon.audio.manifest import Clip
from antiphon.clients.caller import Caller, calling
from antiphon.clients.conditions import Conditions
from antiphon.clients.dialling import dial
from antiphon.clients.exchange import REPLY_TIMEOUT_S

Result = dict[str, Any]

LONGEST_REPLY_S = 40
_SETTLE_S = 1.5
_BETWEEN_CALLS_S = 1.0  # for the server to free the line and finish its work


@dataclass
class Rig:
    url: str
    key: str | None
    conditions: Conditions
    openers: list[Clip]  # questions that draw a reply to speak over
    worst_lag_s: float = 0.0

    @contextlib.asynccontextmanager
    async def call(self, instructions: str) -> AsyncIterator[Caller]:
        """A new call, after any greeting."""
        async with (
            dial(self.url, self.key) as connection,
            calling(connection, {"instructions": instructions}, self.conditions) as caller,
        ):
            await caller.wait(_SETTLE_S)
            await caller.hear_out(LONGEST_REPLY_S)
            yield caller
        self.worst_lag_s = max(self.worst_lag_s, caller.worst_lag_s)
        await asyncio.sleep(_BETWEEN_CALLS_S)


def ms(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1000)


def count(results: list[Result], flag: str) -> int:
    return sum(result[flag] for result in results)


def percentiles(results: list[Result], measure: str) -> Result:
    """Over the results that have `MEASURE_ms`. None, for a reply that never came, counts as the whole wait."""
    values = [result[f"{measure}_ms"] for result in results if f"{measure}_ms" in result]
    waits = [REPLY_TIMEOUT_S * 1000 if value is None else value for value in values]
    return {f"{measure}_p{rank}_ms": round(np.percentile(waits, rank)) if waits else None for rank in (50, 95)}
