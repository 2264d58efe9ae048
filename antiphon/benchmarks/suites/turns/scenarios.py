"""The scenarios: which clips each plays, under what conditions, and how it is judged."""

import math
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from antiphon.audio.manifest import Listing
from antiphon.benchmarks.runs import Result
from antiphon.benchmarks.suites.turns import load, overlaps, replies
from antiphon.benchmarks.suites.turns.trial import TURNS_PER_CALL, Trial
from antiphon.clients.conditions import Conditions

_QUIET_ROOM = Conditions(noise_rms=2e-4)
_SPEAKERPHONE = replace(_QUIET_ROOM, echo_gain=10 ** (-10 / 20))
_UNSTEADY_NETWORK = replace(_QUIET_ROOM, jitter_s=0.15)
_SHARE_OF_STOP_WORDS = 0.4


@dataclass(frozen=True)
class Scenario:
    default_clips: int
    choose: Callable[[list[Listing], int, int], list[Listing]]  # from the listings, how many and the seed
    run: Callable[[Trial], Awaitable[list[Result]]]
    summarise: Callable[[list[Result]], Result]
    conditions: Conditions = _QUIET_ROOM
    turns: int = 1  # in a call
    opened: bool = False  # a question first draws a reply
    crowded: bool = False  # each of several callers has the scenario's number of clips


def sample(kind: str, listings: list[Listing], limit: int, seed: int) -> list[Listing]:
    pool = [clip for clip in listings if clip.kind == kind]
    return random.Random(seed).sample(pool, min(limit, len(pool)))


def _interruptions(listings: list[Listing], limit: int, seed: int) -> list[Listing]:
    stops = sample("stop", listings, math.ceil(limit * _SHARE_OF_STOP_WORDS), seed)
    return stops + sample("question", listings, limit - len(stops), seed)


def _bursts(listings: list[Listing], limit: int, seed: int) -> list[Listing]:
    return sample("noise", [clip for clip in listings if clip.burst], limit, seed)


_questions = partial(sample, "question")
_interrupt = partial(overlaps.speak_over, overlaps.judge_interruption)
_disturb = partial(overlaps.speak_over, overlaps.judge_survival)
_BARGEIN = Scenario(10, _interruptions, _interrupt, overlaps.summarise_interruptions, opened=True)

BY_NAME = {
    "latency": Scenario(40, _questions, replies.converse, replies.summarise_latency, turns=TURNS_PER_CALL),
    "hesitation": Scenario(28, partial(sample, "hesitation"), replies.hesitate, replies.summarise_hesitation),
    "bargein": _BARGEIN,
    "bargein-echo": replace(_BARGEIN, conditions=_SPEAKERPHONE),
    "backchannel": Scenario(9, partial(sample, "backchannel"), _disturb, overlaps.summarise_survival, opened=True),
    "noise": Scenario(8, _bursts, _disturb, overlaps.summarise_survival, opened=True),
    "echo": Scenario(5, _questions, replies.ask_on_speakerphone, replies.summarise_echo, _SPEAKERPHONE),
    "jitter": Scenario(10, _questions, replies.converse, replies.summarise_jitter, _UNSTEADY_NETWORK, TURNS_PER_CALL),
    "load": Scenario(TURNS_PER_CALL, _questions, load.crowd, load.summarise, crowded=True),
}
