"""Picks each token of a reply: the likeliest one that does not go round in circles."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

RUN = 6  # no run of this many tokens comes twice in a reply
ECHO_PENALTY = 1.0  # taken from a token's logit for each time that it has already followed the last one
RESULT_BONUS = 1.0  # for the words of a tool's result, which a small model would pass over for its own guess
RECENT_REPLIES, OPENER_PENALTY = 4, 4.0
_ABOUT_ITSELF = re.compile(r"(?:I|Sorry|As an?|Unfortunately)\b")
_VERDICT = re.compile(r"(?:Yes|No)\b|\d")


def choose(logits: NDArray[np.float32], reply: Sequence[int]) -> int:
    tail = reply[1 - RUN :]
    for place in range(1, len(reply)):
        if reply[place - 1] == reply[-1]:
            repeats_run = place >= RUN - 1 and reply[place + 1 - RUN : place] == tail
            logits[reply[place]] -= np.inf if repeats_run else ECHO_PENALTY
    return int(logits.argmax())


def worn_openers(earlier: Sequence[str]) -> list[str]:
    """The earlier replies whose first token the next one should avoid.

    A small model that has once apologised, or said a thing twice, will go on saying it whatever it is asked. Other
    openers are left alone: steering away from "Yes" or "The" makes answers wrong.
    """
    recent = earlier[-RECENT_REPLIES:]
    return [
        reply
        for reply in recent
        if _ABOUT_ITSELF.match(reply) or (recent.count(reply) > 1 and not _VERDICT.match(reply))
    ]
