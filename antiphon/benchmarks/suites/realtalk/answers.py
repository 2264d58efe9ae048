"""Reads intents and slot values out of replies, and compares them with the labels."""

import re
from collections.abc import Iterable, Sequence

from antiphon.benchmarks.suites.realtalk.utterances import Language
from antiphon.languages import is_unspaced, spaced

_INTENT = re.compile(r"(?:意图\s*[是为:：]|\bintent(?: is\b|:))[\s:：*]*([^\n。.，,]+)", re.IGNORECASE)
_BETWEEN_VALUES = {"zh": r"[,，;；、\s]+", "en": r"[,;]"}  # an English value may have several words
_AROUND_A_VALUE = " .。!！?？:：*\"'“”‘’"


def bare(label: str) -> str:
    """Its Chinese characters, or if it has none its letters and digits."""
    return "".join(filter(is_unspaced, label)) or "".join(filter(str.isalnum, label.casefold()))


def read_intent(reply: str, choices: Sequence[str]) -> str | None:
    """What follows the words that were asked for, or else the only choice that the reply names."""
    if (found := _INTENT.search(reply)) and bare(found[1]):
        return next((choice for choice in choices if bare(choice) == bare(found[1])), found[1].strip(_AROUND_A_VALUE))
    named = {choice for choice in choices if _words(choice) in _words(reply)}
    whole = [choice for choice in named if not any(_words(choice) in _words(other) for other in named - {choice})]
    return whole[0] if len(whole) == 1 else None


def read_values(reply: str, slot: str, language: Language) -> set[str] | None:
    """None if the reply has no list in brackets, no value after the slot's name, and none in quotes at its end."""
    opening = rf"{re.escape(slot)}[\"”*\s]*(?:是|为|is\b|:|：)[\s:：]*"
    listed = r"[\[【]([^\[\]【】]*)[\]】]"
    quoted = r"[\"“]([^\"“”]*)[\"”][\s.。]*$"
    for pattern in (opening + listed, listed, opening + r"([^\n。]+)", rf"(?:^|是|\bis\b)[\s:：]*{quoted}"):
        if found := re.search(pattern, reply, re.IGNORECASE):
            return values([found[1]], language)
    return None


def values(texts: Iterable[str], language: Language) -> set[str]:
    parts = (part for text in texts for part in re.split(_BETWEEN_VALUES[language], text))
    return {" ".join(part.split()).strip(_AROUND_A_VALUE).casefold() for part in parts} - {""}


def f1(given: set[str], right: set[str]) -> float:
    return 2 * len(given & right) / (len(given) + len(right)) if given or right else 0.0


def _words(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", spaced(text).casefold())))
