"""The scenarios: which clips each plays, under what conditions, and how it is judged."""

import math
import random
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from functools import partial

from antiphon.audio.manifest import Clip
from antiphon.benchmarks.turns import overlaps, replies
from antiphon.benchmarks.turns.trial import Result, Rig
from antiphon.clients.conditions import Conditions

_QUIET_ROOM = Conditions(noise_rms=2e-4)
_SPEAKERPHONE = replace(_QUIET_ROOM, echo_gain=10 ** (-10 / 20))
_UNSTEADY_NETWORK = replace(_QUIET_ROOM, jitter_s=0.15)
_SHARE_OF_STOP_WORDS = 0.4


@dataclass(frozen=True)
class Scenario:
    default_clips: int
    choose: Callable[[list[Clip], int], list[Clip]]
    run: Callable[[Rig, list[Clip]], AsyncIterator[Result]]
    summarise: Callable[[list[Result]], Result]
    conditions: Conditions = _QUIET_ROOM


def sample(kind: str, clips: list[Clip], limit: int) -> list[Clip]:
    """The same choice on every run, so that runs can be compared."""
    pool = [clip for clip in clips if clip.kind == kind]
    return random.Random(0).sample(pool, min(limit, len(pool)))


def _interruptions(clips: list[Clip], limit: int) -> list[Clip]:
    stops = sample("stop", clips, math.ceil(limit * _SHARE_OF_STOP_WORDS))
    return stops + sample("question", clips, limit - len(stops))


def _bursts(clips: list[Clip], limit: int) -> list[Clip]:
    return sample("noise", [clip for clip in clips if clip.burst], limit)


def _needing_openers(choose: Callable[[list[Clip], int], list[Clip]]) -> Callable[[list[Clip], int], list[Clip]]:
    return lambda clips, limit: choose(clips, limit) if sample("question", clips, 1) else []


_questions = partial(sample, "question")
_interrupt = partial(overlaps.overlap_each, overlaps.judge_interruption)
_disturb = partial(overlaps.overlap_each, overlaps.judge_survival)
_BARGEIN = Scenario(10, _needing_openers(_interruptions), _interrupt, overlaps.summarise_interruptions)

BY_NAME = {
    "latency": Scenario(40, _questions, replies.converse, replies.summarise_latency),
    "hesitation": Scenario(28, partial(sample, "hesitation"), replies.hesitate, replies.summarise_hesitation),
    "bargein": _BARGEIN,
    "bargein-echo": replace(_BARGEIN, conditions=_SPEAKERPHONE),
    "backchannel": Scenario(9, _needing_openers(partial(sample, "backchannel")), _disturb, overlaps.summarise_survival),
    "noise": Scenario(8, _needing_openers(_bursts), _disturb, overlaps.summarise_survival),
    "echo": Scenario(5, _questions, replies.ask_on_speakerphone, replies.summarise_echo, _SPEAKERPHONE),
    "jitter": Scenario(10, _questions, replies.converse, replies.summarise_jitter, _UNSTEADY_NETWORK),
}
SCENARIOS = tuple(BY_NAME)
