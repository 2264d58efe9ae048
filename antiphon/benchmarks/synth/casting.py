"""Which of the voices at hand can speak a cue."""

import re
from collections.abc import Sequence

from antiphon.benchmarks.synth.cue import CannotMake, Cue, digest
from antiphon.benchmarks.synth.wording import FILLERS
from antiphon.engines import catalogue
from antiphon.engines.kind import Spec
from antiphon.engines.menu import language_of

ENGLISH_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
# Piper's speakers, Kokoro's prefixes, and any name that says so itself.
_GENDERS = {
    "female": r"[a-z]+_[A-Z]+-(ljspeech|cori|amy|kristin|kathleen|alba|siwis|paola|irina|huayan)-|[a-z]f_",
    "male": r"[a-z]+_[A-Z]+-(john|ryan|joe|alan|norman|bryce|thorsten|davefx|darkman|faber)-|[a-z]m_",
}


def gender_of(voice: Spec) -> str | None:
    for gender, known in _GENDERS.items():
        if re.match(known, voice.name) or gender in re.split("[^a-z]", voice.name.lower()):
            return gender
    return None


def cast(cue: Cue, voices: Sequence[Spec], language: str) -> list[Spec]:
    """The voice whose turn it is, and the next that fits, if there is one, to stand in for it."""
    if cue.emotion != "neutral":
        raise CannotMake(f"the voices cannot sound {cue.emotion}")
    if cue.age != "adult":
        raise CannotMake("the voices are all adults'")
    if cue.fillers and language not in FILLERS:
        raise CannotMake(f"there are fillers only for {', '.join(FILLERS)}")
    if isinstance(cue.voice, str):
        voices = [voice for voice in voices if voice.name == cue.voice] or [catalogue.parse("tts", cue.voice)]
    if not (able := speakers_of(language, voices)):
        raise CannotMake(f"no voice speaks {language}; add one with --tts")
    if not (able := [voice for voice in able if cue.gender in (None, gender_of(voice))]):
        raise CannotMake(f"no voice for {language} is known to be {cue.gender}; add --tts SPEC,name={cue.gender}")
    turn = (cue.voice if isinstance(cue.voice, int) else int(digest(cue.text), 16)) % len(able)
    return (able[turn:] + able[:turn])[:2]


def speakers_of(language: str, voices: Sequence[Spec]) -> list[Spec]:
    return [voice for voice in voices if language_of(voice) in (None, language)]
