"""Voice activity detection. It is light enough to run on the event loop."""

from collections.abc import Callable
from typing import Protocol

from antiphon.audio import Samples


class VoiceDetector(Protocol):
    def open(self) -> Callable[[Samples], float]:
        """One stream: it takes each chunk at 16 kHz, and gives the latest probability of speech."""
