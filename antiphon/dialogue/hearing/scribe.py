"""Keeps the transcript of the turn in progress up to date, and finishes those that have been committed."""

import asyncio
import contextlib
import itertools
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from antiphon.audio import Audio, Samples
from antiphon.dialogue.events import Emit, Transcribed, WordsHeard
from antiphon.dialogue.failures import for_the_client
from antiphon.dialogue.hearing.meaning import words_of
from antiphon.dialogue.hearing.tongue import Tongue
from antiphon.dialogue.hearing.utterance import Utterance
from antiphon.dialogue.history import Item
from antiphon.engines import Engines
from antiphon.engines.asr import Transcript
from antiphon.engines.turn import TurnDetector
from antiphon.engines.worker import Urgency
from antiphon.errors import describe
from antiphon.languages import written_words

log = logging.getLogger(__name__)

PARTIAL_EVERY_HOPS = 45  # of voice
SYLLABLE_HOPS, WORD_HOPS = 5, 15  # each has at least this much voice that is not fading
SHOW_EVERY_HOPS = 30  # two passes that are closer agree on mistakes too
DEADLINE_S, DEADLINE_PER_SECOND = 15.0, 1.0
MAX_BACKLOG_S, MAX_UNFINISHED = 60, 4  # beyond these, input waits for the recogniser
TOLD_WITHIN_S = 5.0  # a model that has given no transcript by now gets ours


class Scribe:
    def __init__(
        self,
        engines: Engines,
        on_transcript: Callable[[Transcript, bool], None],  # and whether it ran up to a pause that still lasts
        on_verdict: Callable[[float, bool], None],  # may follow, with the probability that the turn is over
        emit: Emit,
    ) -> None:
        self.engines, self.tongue = engines, Tongue()
        self.utterance: Utterance | None = None
        self.unfinished: set[asyncio.Task[None]] = set()
        self._on_transcript, self._on_verdict, self._emit = on_transcript, on_verdict, emit
        self._pass: asyncio.Task[None] | None = None
        self._reset()

    @property
    def detector(self) -> TurnDetector | None:
        """The one for the call's language."""
        turn = self.engines.turn
        return turn if turn and (turn.languages is None or self.tongue.language in turn.languages) else None

    @property
    def outdated(self) -> bool:
        """Another word has come since the last pass began."""
        return self._strong_hops >= WORD_HOPS

    def _reset(self) -> None:
        self.so_far = ""
        self._fresh_hops = 0  # of voice since the last pass began
        self._strong_hops = 0  # those of them in which it was not fading
        self._compared_at = -SHOW_EVERY_HOPS
        self._whole: Transcript | None = None  # covers all the voice so far
        self._shown: list[str] = []
        self._previous: list[str] = []

    def begin(self) -> Utterance:
        self.drop()
        self.utterance = Utterance(self.tongue)
        return self.utterance

    def add(self, hop: Samples, *, voiced: bool, level: float, fading: bool = False) -> None:
        if (utterance := self.utterance) is None:
            return
        utterance.add(hop, voiced=voiced)
        if voiced:
            utterance.level = max(utterance.level, level)
            self._fresh_hops += 1
            self._strong_hops += not fading
            self._whole = None

    def follow(self, *, closely: bool) -> None:
        """Begin a pass over the turn in progress, if one is due. Only a long turn needs any but `closely`."""
        if (utterance := self.utterance) is None:
            return
        due = self._fresh_hops >= PARTIAL_EVERY_HOPS if closely else False
        due |= (self._fresh_hops > 0 and utterance.needs_settling) or utterance.open_seconds > MAX_BACKLOG_S / 2
        if due and self._idle:
            self._start(self._recognise(utterance, Urgency.SPARE, judge=False))

    def anticipate(self) -> None:
        """The voice is fading. If that is the end, the words are known some 100 ms before the pause is."""
        due = self._strong_hops >= SYLLABLE_HOPS and self._idle
        if due and self.utterance and self.engines.asr.streams and (detector := self.detector) and detector.instant:
            self._start(self._recognise(self.utterance, Urgency.SPARE, judge=True))

    def assess(self, *, judge: bool) -> None:
        if self.utterance:
            self._start(self._recognise(self.utterance, Urgency.NOW, judge=judge))

    def continue_from(self, earlier: Utterance) -> None:
        if self.utterance:
            self._stop()
            self.utterance.continue_from(earlier)
            self._whole = None

    def show(self) -> None:
        """A word is shown once two passes agree on it, since what has been sent cannot be taken back."""
        if not self.utterance or (self.utterance.hops - self._compared_at < SHOW_EVERY_HOPS and not self._whole):
            return
        words, self._compared_at = written_words(self.so_far), self.utterance.hops
        pairs, self._previous = zip(words, self._previous, strict=False), words
        agreed = [word for word, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)]
        if new := agreed[len(self._shown) :]:
            self._emit(WordsHeard(self.utterance.id, "".join(new)))
            self._shown += new

    def commit(self, item: Item, then: Callable[[], None], told: Awaitable[str | None] | None = None) -> None:
        """Give the item its text: at once if the last pass covered it all, else when the recogniser is done.

        `told` is an end-to-end model's own transcript, which takes the place of ours if it comes.
        """
        utterance, whole, shown = self.utterance, self._whole, self._shown
        self.drop()

        def deliver(transcript: Transcript, error: str | None = None) -> None:
            item.text, item.language = words_of(transcript), self.tongue.language
            if rest := written_words(item.text)[len(shown) :]:
                self._emit(WordsHeard(item.id, "".join(rest)))
            self._emit(Transcribed(item, error))

        async def finish(utterance: Utterance, earlier: set[asyncio.Task[None]]) -> None:
            if earlier:
                await asyncio.wait(earlier)
            try:
                transcript = await self._final(utterance, told)
            except Exception as error:
                deliver(Transcript(""), for_the_client(error))
            else:
                deliver(transcript)
            self.unfinished.discard(task)
            then()

        if utterance is None or whole is not None:
            deliver(whole or Transcript(""))
            then()
        else:
            task = asyncio.create_task(finish(utterance, set(self.unfinished)))
            self.unfinished.add(task)

    async def _final(self, utterance: Utterance, told: Awaitable[str | None] | None) -> Transcript:
        with contextlib.suppress(TimeoutError):
            if told and (text := await asyncio.wait_for(told, TOLD_WITHIN_S)) is not None:
                return Transcript(text)
        async with deadline(utterance):
            return (await utterance.recognise(self.engines.asr, Urgency.NOW))[0]

    async def keep_up(self) -> None:
        """Holds back input that comes faster than it can be recognised."""
        if len(self.unfinished) > MAX_UNFINISHED:
            await asyncio.wait(self.unfinished, return_when=asyncio.FIRST_COMPLETED)
        if self.utterance and self.utterance.open_seconds > MAX_BACKLOG_S and self._pass:
            await asyncio.wait([self._pass])

    def drop(self) -> None:
        self._stop()
        self.utterance = None
        self._reset()

    def close(self) -> None:
        self.drop()
        for task in self.unfinished:
            task.cancel()

    @property
    def _idle(self) -> bool:
        return self._pass is None or self._pass.done()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._stop()
        self._fresh_hops = self._strong_hops = 0
        self._pass = asyncio.create_task(work)

    def _stop(self) -> None:
        if self._pass:
            self._pass.cancel()
            self._pass = None

    async def _recognise(self, utterance: Utterance, urgency: Urgency, *, judge: bool) -> None:
        recogniser = self.engines.asr
        if urgency is Urgency.NOW and recogniser.patience_s:
            await asyncio.sleep(recogniser.patience_s)
            if self._fresh_hops:
                return
        try:
            async with deadline(utterance):
                transcript, audio = await utterance.recognise(recogniser, urgency)
        except Exception as error:
            log.warning("Recognition failed: %s", describe(error))  # the floor's deadline takes over
            return
        self.so_far, at_pause = transcript.text, urgency is Urgency.NOW and not self._fresh_hops
        if at_pause:
            self._whole = transcript
        self._on_transcript(transcript, at_pause)
        # A pass at a pause that has since ended gets no verdict. One that anticipates a pause does.
        if (at_pause if urgency is Urgency.NOW else judge) and self._pass is asyncio.current_task():
            await self._judge(audio, transcript, self.detector if judge else None, at_pause)

    async def _judge(self, audio: Audio, transcript: Transcript, detector: TurnDetector | None, at_pause: bool) -> None:
        try:
            probability = (
                await detector.judge(audio, transcript) if detector and transcript.text and audio.seconds else 1
            )
        except Exception as error:
            log.warning("The turn detector failed: %s", describe(error))  # the floor's longest wait takes over
            return
        if not (self._fresh_hops if at_pause else self.outdated):
            self._on_verdict(probability, at_pause)


def deadline(utterance: Utterance) -> asyncio.Timeout:
    return asyncio.timeout(DEADLINE_S + DEADLINE_PER_SECOND * utterance.open_seconds)
