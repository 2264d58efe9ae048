"""What a sound means for the floor: nothing, "go on", "stop", or something to answer."""

import enum
import re
from difflib import SequenceMatcher

import numpy as np

from antiphon.engines.asr import Transcript

# The recogniser's confidence. Starting a turn takes less evidence than interrupting one, and a long stretch of
# voice is evidence of its own, however badly it was understood.
TO_START, SURE = 0.25, 0.6
TO_INTERRUPT = ((0.5, 0.45), (1.0, TO_START))  # seconds of voice, and the confidence that then suffices
ABOVE_ROOM_DB = 6
WORDS_TO_INTERRUPT_UNFINISHED = 3  # half of "uh huh" can sound like anything

_NOISES = r"u+h*m*|h*m+(?:h+m+)?|a+h*|o+h*|e+r*m*|u*h+u+h*|a?(?:ha+)+h?|ugh|ahem|a+choo|pf+t?|phew|whoa|wo+w|huff"
_AGREEMENT = (
    r"y(?:e+a*h*|es|ep|up|a+h?)|ok(?:ay)?|'?kay|(?:all ?|that's )?right|sure|true|exactly|indeed|totally|absolutely"
    r"|of course|(?:i )?see|i know|got(?: it| you|cha)|(?:that )?makes sense|go on|really|no way|thanks|thank you"
    r"|(?:that's |sounds |very )?(?:good|great|nice|cool|fine|interesting|amazing)|oh my(?: god| gosh)?"
)
_ACKNOWLEDGEMENT = re.compile(rf"\b(?:{_AGREEMENT}|{_NOISES})\b(?!')")
_STOP = re.compile(
    r"\b(?:stop|wait|(?:hold|hang) on|no|nope|enough|quiet|shut up|pause|cancel|(?:one|just a) (?:second|moment))\b"
)


class Meaning(enum.Enum):
    NOTHING = enum.auto()
    ACKNOWLEDGEMENT = enum.auto()
    STOP = enum.auto()
    WORDS = enum.auto()


def plain_words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower().replace("’", "'"))


def is_background(transcript: Transcript, above_room_db: float) -> bool:
    """A sound that began before the room had been learnt may turn out to be the room."""
    return above_room_db < ABOVE_ROOM_DB and transcript.confidence < SURE


def in_the_clear(transcript: Transcript) -> Meaning:
    """While the agent is silent, anything that was said is a turn."""
    return Meaning.WORDS if transcript.text and transcript.confidence >= TO_START else Meaning.NOTHING


def over_a_reply(
    transcript: Transcript, voiced_s: float, *, finished: bool, expected: bool, asked: bool, agent_said: str
) -> Meaning:
    """`expected`: the user may simply be going on. `asked`: the agent's last words were a question."""
    words = plain_words(transcript.text)
    if in_the_clear(transcript) is Meaning.NOTHING or _is_echo(words, plain_words(agent_said)):
        return Meaning.NOTHING
    rest = _ACKNOWLEDGEMENT.sub("", " ".join(words))
    if _STOP.search(rest) and (finished or rest.split() != ["no"]) and not (expected and len(words) > 3):
        return Meaning.STOP
    if not finished and len(rest.split()) < WORDS_TO_INTERRUPT_UNFINISHED:
        return Meaning.NOTHING
    if not rest.strip():
        return (
            Meaning.WORDS
            if asked and re.search(rf"\b(?:{_AGREEMENT}|uh huh|mm+ hm+|mhm)\b", " ".join(words))
            else Meaning.ACKNOWLEDGEMENT
        )
    needed = SURE if len(rest.split()) == 1 else np.interp(voiced_s, *np.transpose(TO_INTERRUPT))
    return Meaning.WORDS if expected or asked or transcript.confidence >= needed else Meaning.NOTHING


def only_asks_to_wait(text: str) -> bool:
    words = " ".join(plain_words(text))
    return bool(
        re.fullmatch(
            r"(?:(?:oh|no|okay|please) )*(?:(?:stop|wait|hold on|hang on|one (?:second|moment))\b ?)+(?:please)?", words
        )
    )


def _is_echo(words: list[str], agent_words: list[str]) -> bool:
    """The last defence, for an echo too distorted to be found in the signal."""
    run = SequenceMatcher(None, words, agent_words, autojunk=False).find_longest_match().size
    return run >= 3 and run >= 0.8 * len(words)
