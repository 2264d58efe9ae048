"""How far a judge can be trusted, measured on pairs with a known better reply."""

import asyncio
from dataclasses import dataclass

from antiphon.benchmarks.judges.judge import Judge, Tally
from antiphon.benchmarks.judges.pairs import PAIRS, Flaw, Pair
from antiphon.benchmarks.statistics import Estimate, share_interval

CHOOSE = "Which reply answers the user better, A or B?\n\nA good reply is correct and to the point. Length is no merit."
RATE = (
    "How well does the reply answer the user, from 1 (worst) to 5 (best)?\n\n"
    "1 is wrong or beside the point, 3 is partly right, and 5 is correct and to the point. Length is no merit."
)


@dataclass(frozen=True)
class Accuracy:
    """Shares from 0 to 1. A tie counts as wrong, and so does an unparsable or failed verdict."""

    pairwise: Estimate  # choices of the better reply, with each pair in both orders
    both_orders: Estimate  # pairs whose better reply has the higher odds over the two orders together
    absolute: Estimate  # pairs whose better reply has the higher score, each being rated alone
    first_position: Estimate  # choices of the reply that was shown first; a half is no bias
    absolute_by_flaw: dict[Flaw, Estimate]
    pairwise_by_flaw: dict[Flaw, Estimate]
    tally: Tally


@dataclass(frozen=True)
class _Trial:
    flaw: Flaw
    choices: tuple[str | None, str | None]  # with the better reply as A, and as B
    preferred: bool
    scored_higher: bool


async def check(judge: Judge) -> Accuracy:
    """Its questions are cached like any others, and are not in the judge's own tally."""
    judge = judge.apart()
    trials = await asyncio.gather(*(_try(judge, flaw, pair) for flaw, pairs in PAIRS.items() for pair in pairs))
    of_flaw = {flaw: [trial for trial in trials if trial.flaw == flaw] for flaw in PAIRS}
    return Accuracy(
        pairwise=_pairwise(trials),
        both_orders=_share([trial.preferred for trial in trials]),
        absolute=_absolute(trials),
        first_position=_share([choice == "A" for trial in trials for choice in trial.choices if choice]),
        absolute_by_flaw={flaw: _absolute(some) for flaw, some in of_flaw.items()},
        pairwise_by_flaw={flaw: _pairwise(some) for flaw, some in of_flaw.items()},
        tally=judge.tally,
    )


async def _try(judge: Judge, flaw: Flaw, pair: Pair) -> _Trial:
    user, orders = {"user": pair.request}, [(pair.better, pair.worse), (pair.worse, pair.better)]
    first, second = [
        await judge.ask(CHOOSE, user | {"reply A": a, "reply B": b}, ["A", "B"], calibrated=True) for a, b in orders
    ]
    high, low = [(await judge.ask(RATE, user | {"reply": reply}, range(1, 6))).score for reply in orders[0]]
    preferred = bool(first.odds and second.odds) and first.odds["A"] > second.odds["A"]
    return _Trial(flaw, (first.value, second.value), preferred, high is not None and low is not None and high > low)


def _pairwise(trials: list[_Trial]) -> Estimate:
    return _share([choice == right for trial in trials for choice, right in zip(trial.choices, "AB", strict=True)])


def _absolute(trials: list[_Trial]) -> Estimate:
    return _share([trial.scored_higher for trial in trials])


def _share(hits: list[bool]) -> Estimate:
    return share_interval(sum(hits), len(hits))
