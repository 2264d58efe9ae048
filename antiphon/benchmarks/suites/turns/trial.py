"""What the trials of all scenarios share: what they are given, and the form of their results."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

import numpy as np

from antiphon.audio.manifest import Clip
from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.runs import Result
from antiphon.clients.caller import Caller
from antiphon.clients.conditions import Conditions
from antiphon.clients.exchange import REPLY_TIMEOUT_S

LONGEST_REPLY_S = 40
TURNS_PER_CALL = 5
ATTEMPTS = 3  # to meet a reply in progress


@dataclass(frozen=True)
class Trial:
    """One item. It gives a result for each of its clips."""

    rig: Rig
    conditions: Conditions
    clips: list[Clip]
    openers: list[Clip]  # questions that draw a reply to speak over, one for each attempt
    callers: int  # under load

    def call(self, instructions: str) -> AbstractAsyncContextManager[Caller]:
        return self.rig.call(instructions, self.conditions)


def ms(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1000)


def count(results: list[Result], flag: str) -> int:
    return sum(result[flag] for result in results)


def waits(results: list[Result], measure: str) -> list[float]:
    """Of the results that have `MEASURE_ms`. None, for a reply that never came, counts as the whole wait."""
    values = [result[f"{measure}_ms"] for result in results if f"{measure}_ms" in result]
    return [REPLY_TIMEOUT_S * 1000 if value is None else value for value in values]


def percentiles(results: list[Result], measure: str) -> Result:
    values = waits(results, measure)
    return {f"{measure}_p{rank}_ms": round(np.percentile(values, rank)) if values else None for rank in (50, 95)}
