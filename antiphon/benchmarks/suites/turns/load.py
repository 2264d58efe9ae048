"""The trial in which several people call at once."""

import asyncio
import itertools

from antiphon.benchmarks.runs import Result
from antiphon.benchmarks.suites.turns import replies
from antiphon.benchmarks.suites.turns.trial import Trial, count
from antiphon.benchmarks.together import together

_STAGGER_S = 5.0  # about one exchange, so that the callers do not all stop speaking together


async def crowd(trial: Trial) -> list[Result]:
    """The clips are dealt out to the callers in order."""
    turns, connected = len(trial.clips) // trial.callers, set()

    async def call(number: int) -> list[Result]:
        await asyncio.sleep(_STAGGER_S * number / trial.callers)
        results = []
        async with trial.call(replies.INSTRUCTIONS) as caller:
            connected.add(number)
            for clip in trial.clips[number * turns : (number + 1) * turns]:
                results.append(await replies.timed_turn(caller, clip) | {"caller": number, "at_once": len(connected)})
            connected.remove(number)
        return [result | {"call": trial.rig.place_of(caller)} for result in results]

    return list(itertools.chain.from_iterable(await together(map(call, range(trial.callers)))))


def summarise(results: list[Result]) -> Result:
    callers = {"callers": len({result["caller"] for result in results}), "at_once": max(r["at_once"] for r in results)}
    return callers | replies.summarise_latency(results) | {"underruns": count(results, "underruns")}
