"""Speech recognition."""

import re
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Audio
from antiphon.engines.worker import Urgency

MAX_SECONDS = 24


def last_sentence(text: str) -> str:
    return re.split(r"(?<=[.?!])\s+", text.strip())[-1]


@dataclass(frozen=True)
class Transcript:
    text: str  # empty if there was no speech
    confidence: float = 1.0  # the geometric mean of the tokens' probabilities
    # How the audio ended, in the recogniser's own terms: a turn detector built on the same model can reuse it.
    ending: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)
    language: str | None = None  # if the recogniser says


class Recogniser(Protocol):
    # Whether a pass over a turn in progress is worth making: it is cheap, and never delays the pass that counts.
    streams: bool = False
    # How much longer a pause must last before a pass begins: for one that cannot be stopped if the user goes on.
    patience_s: float = 0.0

    async def transcribe(self, audio: Audio, draft: str, urgency: Urgency, language: str | None) -> Transcript:
        """Up to `MAX_SECONDS` of audio at 16 kHz, in a language that is to be found out if it is None.

        `draft` is an earlier transcript of its start, and only saves time.
        """
