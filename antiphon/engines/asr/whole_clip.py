"""Recognisers whose library takes a clip whole, in a pass that cannot be stopped."""

import abc

import numpy as np

from antiphon.audio import Audio, Samples
from antiphon.audio.hops import RATE
from antiphon.engines.asr import Recogniser, Transcript
from antiphon.engines.asr.fancies import levelled
from antiphon.engines.vad.silero import FRAME, Silero
from antiphon.engines.worker import Remote, Urgency

SPEECH = 0.5  # Silero's usual threshold


class WholeClip(Recogniser):
    """The server's end."""

    # A pass begun in the gap between two words would hold up the one at the end of the turn.
    patience_s = 0.12

    def __init__(self, model: Remote) -> None:
        self._model = model

    async def transcribe(self, audio: Audio, draft: str, urgency: Urgency, language: str | None) -> Transcript:
        transcript: Transcript = await self._model.call(urgency, "transcribe", audio, language)
        return transcript


class WholeClipModel(abc.ABC):
    """The worker's end. A subclass calls `__init__` once its model is loaded."""

    def __init__(self) -> None:
        self._vad = Silero()
        self.recognise(Audio.silence(1, RATE).samples, None)

    def transcribe(self, audio: Audio, language: str | None) -> Transcript:
        """The call's own detector may have taken a noise for a voice, and the model would find words in it."""
        samples = levelled(audio.at(RATE))
        speech = self._vad.open().each_frame(np.pad(samples, 4 * FRAME))  # it is slow to notice a short word
        return self.recognise(samples, language) if speech.max() > SPEECH else Transcript("")

    @abc.abstractmethod
    def recognise(self, samples: Samples, language: str | None) -> Transcript: ...
