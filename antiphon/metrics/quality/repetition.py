"""How much replies repeat each other and themselves, from 0 to 100. Words are split on whitespace and kept as they are.

BLEU libraries add a brevity penalty and smoothing, and none has auto-BLEU.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from antiphon.languages import spaced
from antiphon.metrics.quality.running import Skip

NO_REPLY = "no reply has words"

Gram = tuple[str, ...]


def self_bleu2(replies: Sequence[str]) -> float:
    if len(replies) < 2:
        raise Skip("needs at least two replies with words")
    return _mean_score(_shares_in_others(replies, 1), _shares_in_others(replies, 2))


def auto_bleu2(replies: Sequence[str]) -> float:
    if not replies:
        raise Skip(NO_REPLY)
    return _mean_score(*([_share_repeated(reply, size) for reply in replies] for size in (1, 2)))


def vert(replies: Sequence[str]) -> float:
    return math.sqrt(self_bleu2(replies) * auto_bleu2(replies))


def _mean_score(unigram_shares: Sequence[float], bigram_shares: Sequence[float]) -> float:
    return 100 * fmean(math.sqrt(one * two) for one, two in zip(unigram_shares, bigram_shares, strict=True))


def _grams(reply: str, size: int) -> list[Gram]:
    words = spaced(reply).split()
    return [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]


def _shares_in_others(replies: Sequence[str], size: int) -> list[float]:
    """Each reply's clipped precision, with all the others as its references."""
    counts = [Counter(_grams(reply, size)) for reply in replies]
    # Clipping to the most that any other reply has is the same as clipping to the second most that any reply has.
    top_two: defaultdict[Gram, list[int]] = defaultdict(lambda: [0, 0])
    for reply in counts:
        for gram, count in reply.items():
            top_two[gram] = sorted([*top_two[gram], count])[1:]
    return [
        sum(min(count, top_two[gram][0]) for gram, count in reply.items()) / max(1, reply.total()) for reply in counts
    ]


def _share_repeated(reply: str, size: int) -> float:
    """Of the reply's n-grams, those that it also has at a place that does not overlap them."""
    grams = _grams(reply, size)
    places: defaultdict[Gram, list[int]] = defaultdict(list)
    for place, gram in enumerate(grams):
        places[gram].append(place)
    repeated = sum(max(place - same[0], same[-1] - place) >= size for same in places.values() for place in same)
    return repeated / max(1, len(grams))
