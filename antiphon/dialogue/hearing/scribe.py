"""Keeps the transcript of the turn in progress up to date, and finishes those that have been committed."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from antiphon.audio import Samples
from antiphon.dialogue.events import Emit, Transcribed, WordsHeard
from antiphon.dialogue.hearing.meaning import Meaning, in_the_clear
from antiphon.dialogue.hearing.utterance import Utterance
from antiphon.dialogue.history import Item
from antiphon.engines import Engines
from antiphon.engines.asr import Transcript
from antiphon.engines.worker import Urgency
from antiphon.errors import describe

log = logging.getLogger(__name__)

PARTIAL_EVERY_HOPS = 45  # of voice
DEADLINE_S, DEADLINE_PER_SECOND = 15.0, 1.0
MAX_BACKLOG_S, MAX_UNFINISHED = 60, 4  # beyond these, input waits for the recogniser

# A transcript and, if it ran up to a pause that still lasts, the probability that the turn is over.
OnTranscript = Callable[[Transcript, float | None], None]


class Scribe:
    def __init__(self, engines: Engines, on_transcript: OnTranscript, emit: Emit) -> None:
        self.utterance: Utterance | None = None
        self.unfinished: set[asyncio.Task[None]] = set()
        self._engines, self._on_transcript, self._emit = engines, on_transcript, emit
        self._pass: asyncio.Task[None] | None = None
        self._reset()

    def _reset(self) -> None:
        self.so_far = ""
        self._fresh_hops = 0  # of voice since the last pass began
        self._whole: Transcript | None = None  # covers all the voice so far
        self._shown: list[str] = []
        self._previous: list[str] = []

    def begin(self) -> Utterance:
        self.drop()
        self.utterance = Utterance(self._engines.asr)
        return self.utterance

    def add(self, hop: Samples, *, voiced: bool, level: float) -> None:
        if (utterance := self.utterance) is None:
            return
        utterance.add(hop, voiced=voiced)
        if voiced:
            utterance.level = max(utterance.level, level)
            self._fresh_hops += 1
            self._whole = None
        due = self._fresh_hops >= PARTIAL_EVERY_HOPS or (voiced and utterance.needs_settling)
        due |= utterance.open_seconds > MAX_BACKLOG_S / 2
        if due and (self._pass is None or self._pass.done()):
            self._start(self._recognise(utterance, Urgency.SPARE, judge=False))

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
        words = self.so_far.split()
        pairs, self._previous = zip(words, self._previous, strict=False), words
        agreed = [word for word, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)]
        if self.utterance and (new := agreed[len(self._shown) :]):
            self._emit(WordsHeard(self.utterance.id, " " * bool(self._shown) + " ".join(new)))
            self._shown += new

    def commit(self, item: Item, then: Callable[[], None]) -> None:
        """Give the item its text: at once if the last pass covered it all, else when the recogniser is done."""
        utterance, whole, shown = self.utterance, self._whole, self._shown
        self.drop()

        def deliver(transcript: Transcript, error: str | None = None) -> None:
            item.text = transcript.text if in_the_clear(transcript) is Meaning.WORDS else ""
            if rest := item.text.split()[len(shown) :]:
                self._emit(WordsHeard(item.id, " " * bool(shown) + " ".join(rest)))
            self._emit(Transcribed(item, error))

        async def finish(utterance: Utterance, earlier: set[asyncio.Task[None]]) -> None:
            if earlier:
                await asyncio.wait(earlier)
            try:
                async with _deadline(utterance):
                    transcript, _ = await utterance.recognise(Urgency.NOW)
            except Exception as error:
                deliver(Transcript(""), describe(error))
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

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._stop()
        self._fresh_hops = 0
        self._pass = asyncio.create_task(work)

    def _stop(self) -> None:
        if self._pass:
            self._pass.cancel()
            self._pass = None

    async def _recognise(self, utterance: Utterance, urgency: Urgency, *, judge: bool) -> None:
        try:
            async with _deadline(utterance):
                transcript, audio = await utterance.recognise(urgency)
                probability = 1.0
                if judge and self._engines.turn and transcript.text and audio.seconds and not self._fresh_hops:
                    probability = await self._engines.turn.judge(audio, transcript)
        except Exception as error:
            log.warning("Recognition failed: %s", describe(error))  # the floor's deadline takes over
            return
        self._pass, self.so_far = None, transcript.text
        at_pause = urgency is Urgency.NOW and not self._fresh_hops
        if at_pause:
            self._whole = transcript
        self._on_transcript(transcript, probability if at_pause else None)


def _deadline(utterance: Utterance) -> asyncio.Timeout:
    return asyncio.timeout(DEADLINE_S + DEADLINE_PER_SECOND * utterance.open_seconds)
