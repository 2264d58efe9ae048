"""How much silence ends a turn: the surer the ending, the less."""

import re

import numpy as np

from antiphon.dialogue.hearing.meaning import only_asks_to_wait, plain_words
from antiphon.dialogue.options import Eagerness
from antiphon.engines.turn.head import last_sentence

# The probability that the turn is over, and the seconds to wait at that probability.
CURVE = ((0.02, 1.7), (0.15, 1.45), (0.3, 1.1), (0.5, 0.9), (0.72, 0.3), (0.95, 0.18))
UNSURE = 0.15
# People give the background first and then ask, so a plain statement leaves room for another sentence.
AFTER_A_STATEMENT = 0.5
SCALES: dict[Eagerness, float] = {"low": 2.0, "medium": 1.0, "auto": 1.0, "high": 0.55}
PLAIN_SILENCE_S = 0.5  # with no turn detector

_FILLERS = {"um", "umm", "uh", "uhh", "uhm", "er", "erm"}
_NEVER_LAST = {"and", "or", "but", "because", "the", "an", "my", "your", "our", "their", "if", "than"}
_DIGIT_WORDS = {"zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}
# Where a dictated number usually pauses: 415 | 555 | 0199, or 4242 | 4242 | ...
_PARTIAL_LENGTHS = {3, 4, 6, 8, 12}
_OPENERS = r"(?:(?:so|well|yes|yeah|no|oh|okay|um|uh|hi|hello|hey|actually|and|but) )*"
_SUBJECT = re.compile(
    rf"{_OPENERS}(?:i|we|he|she|they|it|there|this|that|these|those|the|my|our|his|her|their|some|someone|everyone"
    r"|people|last|yesterday|today)\b"
)
_ORDER = re.compile(r"\b(?:i|we)(?:'d like| would like|'ll (?:have|take)| (?:want|need) (?!to\b))|\bplease\b")


def wait_for(probability: float, text: str, eagerness: Eagerness, *, asked: bool = False) -> float:
    """`asked`: the agent's last words were a question."""
    if plainly_unfinished(text):
        probability = 0
    elif _may_be_half_a_number(text) or only_asks_to_wait(text):
        probability = min(probability, UNSURE)
    elif _is_statement(text) and not asked:
        probability = min(probability, AFTER_A_STATEMENT)
    return float(np.interp(probability, *np.transpose(CURVE))) * SCALES[eagerness]


def plainly_unfinished(text: str) -> bool:
    return bool(set(plain_words(text)[-1:]) & (_FILLERS | _NEVER_LAST))


def _is_statement(text: str) -> bool:
    sentence = last_sentence(text)
    words = " ".join(plain_words(sentence))
    return "?" not in sentence and words.count(" ") >= 3 and bool(_SUBJECT.match(words)) and not _ORDER.search(words)


def _may_be_half_a_number(text: str) -> bool:
    spelled = re.sub(r"[a-z]+", lambda word: "0" if word[0] in _DIGIT_WORDS else word[0], text.lower())
    number = re.search(r"(?<![$€£:\d])\d[\d ,.()-]*$", spelled[-80:].rstrip(" .,…"))
    if not number or re.fullmatch(r"(?:1[5-9]|20)\d\d|[1-9]\d?,?\d?00|\d+\.\d+", number[0]):  # a year or an amount
        return False
    return len(re.sub(r"\D", "", number[0])) in _PARTIAL_LENGTHS
