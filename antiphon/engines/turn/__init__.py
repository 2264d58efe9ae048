"""End-of-turn detection: whether a pause is the end of what the user has to say."""

from collections.abc import Collection
from typing import Protocol

from antiphon.audio import Audio
from antiphon.engines.asr import Transcript


class TurnDetector(Protocol):
    languages: Collection[str] | None = None  # those that it can judge, or None for all; the others get a fixed wait
    instant: bool = False  # it costs next to nothing, so it is also asked whenever the voice fades, before any pause

    async def judge(self, audio: Audio, transcript: Transcript) -> float:
        """The probability that the turn is over. `audio` is its last seconds, and stops just inside the pause."""
