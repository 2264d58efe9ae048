"""How much silence ends a turn: the surer the ending, the less."""

import re

import numpy as np

from antiphon.dialogue.hearing import phrases
from antiphon.dialogue.options import Eagerness
from antiphon.engines.asr import last_sentence

# The probability that the turn is over, and the seconds to wait at that probability.
CURVE = ((0.02, 1.7), (0.1, 1.45), (0.22, 1.05), (0.5, 0.9), (0.8, 0.4), (0.9, 0.24), (0.97, 0.2))
UNSURE = 0.1
WORTH_PREPARING = 0.25  # at this probability, a reply is begun while the last word still fades
# People give the background first and then ask, so a plain statement leaves room for another sentence.
AFTER_A_STATEMENT = 0.5
SCALES: dict[Eagerness, float] = {"low": 2.0, "medium": 1.0, "auto": 1.0, "high": 0.55}
PLAIN_SILENCE_S = 0.5  # with no turn detector
TRANSCRIBING_SILENCE_S = 1.5  # when no reply is waited for: half a sentence is recognised badly

# Where a dictated number usually pauses: 415 | 555 | 0199, or 4242 | 4242 | ...
_PARTIAL_LENGTHS = {3, 4, 6, 8, 12}
_YEAR_OR_AMOUNT = re.compile(r"[$€£:].*|(?:\d\d?, )?(?:1[5-9]|20)\d\d|[1-79]\d?00|\d{1,3}(?:,\d{3})+|\d+\.\d\d?")


def wait_for(probability: float, text: str, eagerness: Eagerness, *, asked: bool = False) -> float:
    """`asked`: the agent's last words were a question."""
    if plainly_unfinished(text):
        probability = 0
    elif _may_be_half_a_number(text) or phrases.ONLY_WAIT.match(phrases.plain(text)):
        probability = min(probability, UNSURE)
    elif _is_statement(text) and not asked:
        probability = min(probability, AFTER_A_STATEMENT)
    return float(np.interp(probability, *np.transpose(CURVE))) * SCALES[eagerness]


def plainly_unfinished(text: str) -> bool:
    return bool(phrases.UNFINISHED.search(phrases.plain(text[-80:])))


def _is_statement(text: str) -> bool:
    sentence = last_sentence(text)
    words = phrases.plain(sentence)
    asks = "?" in sentence or phrases.ORDER.search(words)
    return not asks and words.count(" ") >= 3 and bool(phrases.SUBJECT_FIRST.match(words))


def _may_be_half_a_number(text: str) -> bool:
    spelled = phrases.DIGIT_WORD.sub("0", text[-200:].lower())
    number = re.search(r"[$€£:]?\d[\d ,.()-]*$", spelled.rstrip(" .,…"))
    if not number or _YEAR_OR_AMOUNT.fullmatch(number[0]):
        return False
    return len(re.sub(r"\D", "", number[0])) in _PARTIAL_LENGTHS
