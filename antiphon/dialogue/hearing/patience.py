"""How much silence ends a turn: the surer the ending, the less."""

import re

import numpy as np

from antiphon.dialogue.hearing.meaning import only_asks_to_wait, plain_words
from antiphon.dialogue.options import Eagerness

# The probability that the turn is over, and the seconds to wait at that probability.
CURVE = ((0.02, 1.7), (0.15, 1.4), (0.3, 1.05), (0.55, 0.9), (0.8, 0.2))
SCALES: dict[Eagerness, float] = {"low": 2.0, "medium": 1.0, "auto": 1.0, "high": 0.55}
PLAIN_SILENCE_S = 0.5  # with no turn detector

_FILLERS = {"um", "umm", "uh", "uhh", "uhm", "er", "erm"}
_NEVER_LAST = {"and", "or", "but", "because", "the", "an", "my", "your", "our", "their", "if", "than"}
_DIGIT_WORDS = {"zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}
# Where a dictated number usually pauses: 415 | 555 | 0199, or 4242 | 4242 | ...
_PARTIAL_LENGTHS = {3, 4, 6, 8, 12}


def wait_for(probability: float, text: str, eagerness: Eagerness) -> float:
    if plainly_unfinished(text):
        probability = 0
    elif _may_be_half_a_number(text) or only_asks_to_wait(text):
        probability = min(probability, CURVE[1][0])
    return float(np.interp(probability, *np.transpose(CURVE))) * SCALES[eagerness]


def plainly_unfinished(text: str) -> bool:
    return bool(set(plain_words(text)[-1:]) & (_FILLERS | _NEVER_LAST))


def _may_be_half_a_number(text: str) -> bool:
    spelled = re.sub(r"[a-z]+", lambda word: "0" if word[0] in _DIGIT_WORDS else word[0], text.lower())
    number = re.search(r"(?<![$€£:\d])\d[\d ,.()-]*$", spelled[-80:].rstrip(" .,…"))
    if not number or re.fullmatch(r"(?:1[5-9]|20)\d\d|[1-9]\d?,?\d?00|\d+\.\d+", number[0]):  # a year or an amount
        return False
    return len(re.sub(r"\D", "", number[0])) in _PARTIAL_LENGTHS
