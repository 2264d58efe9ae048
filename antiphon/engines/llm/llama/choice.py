"""Picks each token of a reply: the likeliest one that does not go round in circles."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

RUN = 6  # no run of this many tokens comes twice in a reply
ECHO_PENALTY = 1.0  # taken from a token's logit for each time that it has already followed the last one


def choose(logits: NDArray[np.float32], reply: Sequence[int]) -> int:
    tail = reply[1 - RUN :]
    for place in range(1, len(reply)):
        if reply[place - 1] == reply[-1]:
            repeats_run = place >= RUN - 1 and reply[place + 1 - RUN : place] == tail
            logits[reply[place]] -= np.inf if repeats_run else ECHO_PENALTY
    return int(logits.argmax())
