"""What a sound means for the floor: nothing, "go on", "stop", or something to answer."""

import enum
from difflib import SequenceMatcher

import numpy as np

from antiphon.dialogue.hearing import phrases
from antiphon.dialogue.hearing.lexicons import lexicon_of
from antiphon.engines.asr import Transcript

# The recogniser's confidence. Starting a turn takes less evidence than interrupting one, and a long stretch of
# voice is evidence of its own, however badly it was understood.
TO_START, SURE = 0.18, 0.6
TO_INTERRUPT = ((0.5, 0.45), (1.0, 0.25))  # seconds of voice, and the confidence that then suffices
ABOVE_ROOM_DB = 6
WORDS_TO_INTERRUPT_UNFINISHED = 3  # half of "uh huh" can sound like anything


class Meaning(enum.Enum):
    NOTHING = enum.auto()
    ACKNOWLEDGEMENT = enum.auto()
    STOP = enum.auto()
    WORDS = enum.auto()


def is_background(transcript: Transcript, above_room_db: float) -> bool:
    """A sound that began before the room had been learnt may turn out to be the room."""
    return above_room_db < ABOVE_ROOM_DB and transcript.confidence < SURE


def in_the_clear(transcript: Transcript) -> Meaning:
    """While the agent is silent, anything that was said is a turn; but a sneeze comes out as a doubtful "Ugh!"."""
    needed = SURE if phrases.NOISE.fullmatch(phrases.plain(transcript.text)) else TO_START
    return Meaning.WORDS if transcript.text and transcript.confidence >= needed else Meaning.NOTHING


def words_of(transcript: Transcript) -> str:
    return transcript.text if in_the_clear(transcript) is Meaning.WORDS else ""


def over_a_reply(
    transcript: Transcript, voiced_s: float, *, finished: bool, expected: bool, asked: bool, agent_said: str
) -> Meaning:
    """`expected`: the user may simply be going on. `asked`: the agent's last words were a question."""
    said, lexicon = phrases.plain(transcript.text), lexicon_of(transcript.language)
    # An answer often repeats the question's own words.
    if in_the_clear(transcript) is Meaning.NOTHING or (not asked and _is_echo(said, phrases.plain(agent_said))):
        return Meaning.NOTHING
    rest = lexicon.acknowledgement.sub("", said).split()
    may_stop = (finished or rest != [lexicon.no]) and not (expected and said.count(" ") >= 3)
    if may_stop and lexicon.stop.search(" ".join(rest)):
        return Meaning.STOP
    if not finished and len(rest) < WORDS_TO_INTERRUPT_UNFINISHED:
        return Meaning.NOTHING
    if not rest:
        return Meaning.WORDS if asked and lexicon.short_answer.search(said) else Meaning.ACKNOWLEDGEMENT
    needed = SURE if len(rest) == 1 else np.interp(voiced_s, *np.transpose(TO_INTERRUPT))
    return Meaning.WORDS if expected or asked or transcript.confidence >= needed else Meaning.NOTHING


def _is_echo(said: str, agent_said: str) -> bool:
    """The last defence, for an echo too distorted to be found in the signal."""
    words = said.split()
    run = SequenceMatcher(None, words, agent_said.split(), autojunk=False).find_longest_match().size
    return run >= 3 and run >= 0.8 * len(words)
