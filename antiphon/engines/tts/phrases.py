"""A `Voice` made of any synthesiser that takes a phrase whole and says nothing of where its words are."""

import contextlib
import itertools
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence

import numpy as np

from antiphon.audio import Audio, join
from antiphon.engines.tts import Speech, Voice
from antiphon.engines.worker import Remote, Urgency
from antiphon.languages import joined

# Takes the text, the speed, the language and the urgency. Its chunks are all at one rate.
Synthesiser = Callable[[str, float, str, Urgency], AsyncGenerator[Audio, None]]

AUDIBLE = 10 ** (-44 / 20)
ONSET_S = 0.02  # kept before the first sound
CLAUSE_PAUSE_S, SENTENCE_PAUSE_S = 0.1, 0.2  # a longer one sounds like the end of the reply
LETTERS_PER_SECOND = 16


class PhraseVoice(Voice):
    def __init__(self, synthesise: Synthesiser, *, streams: bool) -> None:
        """Without `streams`, each phrase comes as one chunk, whose length says where its words are."""
        self._synthesise, self._streams = synthesise, streams

    def open(self, speed: float, language: str) -> "_Speaker":
        return _Speaker(self._synthesise, speed, language, streams=self._streams)


def hosted_voice(model: Remote) -> PhraseVoice:
    """Of a model in a worker, whose `speak(text, speed, language)` gives the audio of a whole phrase."""

    async def synthesise(text: str, speed: float, language: str, urgency: Urgency) -> AsyncGenerator[Audio, None]:
        audio: Audio = await model.call(urgency, "speak", text, speed, language)
        yield Audio(audio.samples.clip(-1, 1), audio.rate)

    return PhraseVoice(synthesise, streams=False)


class _Speaker:
    def __init__(self, synthesise: Synthesiser, speed: float, language: str, *, streams: bool) -> None:
        self._synthesise, self._speed, self._language, self._streams = synthesise, speed, language, streams

    async def say(
        self, words: Sequence[str], ahead: str | None, urgency: Callable[[], Urgency]
    ) -> AsyncIterator[Speech]:
        ends = list(itertools.accumulate(len(word) + 1 for word in words))
        middles = deque(end - (len(word) + 1) / 2 for word, end in zip(words, ends, strict=True))
        pause_s, seconds, rate = SENTENCE_PAUSE_S if ahead is None else CLAUSE_PAUSE_S, 0.0, 0
        if not any(map(str.isalnum, text := joined(words))):
            text = ""
        async with contextlib.aclosing(self._trimmed(text, urgency())) as chunks:
            async for audio in chunks:
                pace = LETTERS_PER_SECOND * self._speed if self._streams else ends[-1] / audio.seconds
                marks = []
                while middles and middles[0] / pace < seconds + audio.seconds:
                    marks.append(max(0.0, middles.popleft() / pace - seconds))
                seconds, rate = seconds + audio.seconds, audio.rate
                yield Speech(audio, marks)
        yield Speech(Audio.silence(pause_s if rate else 0, rate or 1), [0.0] * len(middles))

    async def _trimmed(self, text: str, urgency: Urgency) -> AsyncGenerator[Audio, None]:
        """Without the silence at either end."""
        if not text:
            return
        held, began = join([]), False
        async with contextlib.aclosing(self._synthesise(text, self._speed, self._language, urgency)) as chunks:
            async for chunk in chunks:
                held, margin = join([held, chunk.samples]), round(ONSET_S * chunk.rate)
                if len(loud := np.flatnonzero(np.abs(held) > AUDIBLE)):
                    first, last = 0 if began else max(0, loud[0] - margin), loud[-1] + margin
                    yield Audio(held[first:last], chunk.rate)
                    held, began = held[last:], True

    def close(self) -> None:
        pass
