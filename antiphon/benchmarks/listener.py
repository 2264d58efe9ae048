"""A recogniser of the scorer's own, which times each word, and the stretches of speech in a clip.

Both block while they work, so a coroutine calls them through `asyncio.to_thread`.
"""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from faster_whisper import WhisperModel
from faster_whisper.vad import get_speech_timestamps

from antiphon.audio import Audio, Samples
from antiphon.audio.hops import RATE
from antiphon.engines import catalogue
from antiphon.engines.asr import faster_whisper, whisper
from antiphon.engines.asr.fancies import credible, levelled, most_tokens
from antiphon.engines.asr.whisper.decoder import PRIMERS
from antiphon.engines.models.store import prepare
from antiphon.engines.worker import usual_threads
from antiphon.errors import InputError
from antiphon.languages import AUTO, ENGLISH, code_of

DEFAULT_LISTENER = whisper.BASE

# Whisper hears one passage at a time: speech with no long silence in it, which fits its window with the margins.
MAX_PASSAGE_S, MAX_SILENCE_S, MARGIN_S = 28.0, 2.0, 0.2
SHORTEST_WORD_MS = 90
MAX_TOKENS = 400


class Span(NamedTuple):
    start: float  # in seconds
    end: float


@dataclass(frozen=True)
class Word:
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Heard:
    text: str
    words: list[Word]


def speech_segments(
    audio: Audio, *, min_speech_ms: int = 250, min_silence_ms: int = 100, max_speech_s: float = math.inf
) -> list[Span]:
    """By Silero VAD with its authors' defaults, which are not faster-whisper's."""
    found = get_speech_timestamps(
        audio.resampled(RATE).samples,
        threshold=0.5,
        min_speech_duration_ms=min_speech_ms,
        min_silence_duration_ms=min_silence_ms,
        max_speech_duration_s=max_speech_s,
        speech_pad_ms=30,
    )
    return [Span(segment["start"] / RATE, segment["end"] / RATE) for segment in found]


class Listener:
    def __init__(self, spec: str, cache: Path) -> None:
        """`spec` names a Whisper model, which is fetched and loaded when there is first some speech to hear."""
        parsed = catalogue.parse("asr", spec)
        if parsed.kind not in (whisper.KIND, faster_whisper.KIND):
            raise InputError(f"{parsed.name} cannot time words; give a Whisper model by its hub name or folder")
        self.name, self._cache, self._precision = parsed.name, cache, parsed.options.get("compute_type", "int8")
        self._recipe = faster_whisper.recipe(parsed.source)
        self._one_at_a_time = threading.Lock()

    def hear(self, audio: Audio, language: str = ENGLISH) -> Heard:
        audio = audio.resampled(RATE)
        segments = speech_segments(audio, min_speech_ms=SHORTEST_WORD_MS, max_speech_s=MAX_PASSAGE_S)
        texts: list[str] = []
        words: list[Word] = []
        for passage in passages(segments):
            start, end = max(0.0, passage[0].start - MARGIN_S), passage[-1].end + MARGIN_S
            if words:  # after a cut in unbroken speech, the margin would hold the last word again
                start = max(start, words[-1].end)
            with self._one_at_a_time:
                heard = self._recognise(audio.samples[round(start * RATE) : round(end * RATE)], code_of(language))
            texts.append(heard.text)
            words += on_speech([Word(word.text, start + word.start, start + word.end) for word in heard.words], passage)
        return Heard(" ".join(filter(None, texts)), words)

    def _recognise(self, samples: Samples, language: str) -> Heard:
        if language not in (AUTO, *self._model.supported_languages):
            raise InputError(f"{self.name} does not know the language {language!r}")
        results, _ = self._model.transcribe(
            levelled(samples),
            language=None if language == AUTO else language,
            beam_size=1,
            temperature=0.0,
            initial_prompt=PRIMERS.get(language),
            without_timestamps=True,
            word_timestamps=True,
            max_new_tokens=min(MAX_TOKENS, most_tokens(len(samples) / RATE, language)),
        )
        # A second result would be made up from the silence after the last word.
        result = next(iter(results), None)
        if result is None or not credible(result.text, result.avg_logprob, result.no_speech_prob):
            return Heard("", [])
        spoken = [word for word in result.words if any(map(str.isalnum, word.word))]
        return Heard(result.text.strip(), [Word(word.word.strip(), word.start, word.end) for word in spoken])

    @cached_property
    def _model(self) -> WhisperModel:
        folder = prepare(self._recipe, self._cache)
        return WhisperModel(str(folder), "cpu", compute_type=self._precision, cpu_threads=usual_threads())


def passages(segments: Sequence[Span]) -> Iterator[list[Span]]:
    passage: list[Span] = []
    for segment in segments:
        if passage and (
            segment.start - passage[-1].end > MAX_SILENCE_S or segment.end - passage[0].start > MAX_PASSAGE_S
        ):
            yield passage
            passage = []
        passage.append(segment)
    if passage:
        yield passage


def on_speech(words: Sequence[Word], segments: Sequence[Span]) -> Iterator[Word]:
    """Whisper is vague around pauses. So a word is kept to the segment it overlaps most, and the first starts it."""
    before = None
    for word in words:
        segment = max(segments, key=lambda span: min(span.end, word.end) - max(span.start, word.start))
        start, end = (round(float(min(max(time, segment.start), segment.end)), 3) for time in (word.start, word.end))
        yield Word(word.text, start if segment == before else round(segment.start, 3), end)
        before = segment
