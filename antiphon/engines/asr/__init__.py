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


class Recogniser(Protocol):
    async def transcribe(self, audio: Audio, draft: str, urgency: Urgency) -> Transcript:
        """Up to `MAX_SECONDS` of audio. `draft` is an earlier transcript of its start, and only saves time."""
