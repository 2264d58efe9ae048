"""Recognisers make words up, from noise or in a loop. These are the guards against that."""

import re

import numpy as np

from antiphon.audio import Samples
from antiphon.languages import ENGLISH

PEAK = 0.5
# Whisper's own rule for a window with no speech in it.
NO_SPEECH, DOUBTFUL_LOGPROB = 0.6, -1.0
# At most. Other languages take more tokens for a word.
ENGLISH_TOKENS_PER_SECOND, TOKENS_PER_SECOND, SPARE_TOKENS = 7, 16, 6
_LOOP = re.compile(r"( [^\d]{4,80}?)\1{3,}")


def levelled(samples: Samples) -> Samples:
    """Every caller is brought to one level."""
    return samples * np.float32(PEAK / np.abs(samples).max(initial=1e-3))


def most_tokens(seconds: float, language: str | None) -> int:
    return round(seconds * (ENGLISH_TOKENS_PER_SECOND if language == ENGLISH else TOKENS_PER_SECOND)) + SPARE_TOKENS


def credible(text: str, logprob: float, no_speech: float = 0.0) -> str:
    """What is left of a decoder's text without its loops; nothing if it probably heard no speech."""
    text = _LOOP.sub(r"\1", text).replace("\ufffd", "").strip()  # half a character
    unheard = no_speech > NO_SPEECH and logprob < DOUBTFUL_LOGPROB
    return text if any(map(str.isalnum, text)) and not unheard else ""
