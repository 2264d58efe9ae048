"""A reply from a model that speaks for itself. Its words are the model's own, or else what our recogniser hears."""

import asyncio
import logging
import re
from collections import deque

from antiphon.audio import Audio, decibels, join
from antiphon.audio.hops import RATE
from antiphon.dialogue.options import ReplyOptions
from antiphon.dialogue.speaking.reply import ENGINE_DEADLINE_S, Reply
from antiphon.engines.asr import MAX_SECONDS, Recogniser
from antiphon.engines.llm import Generation, ToolCall
from antiphon.engines.worker import Urgency
from antiphon.errors import describe

log = logging.getLogger(__name__)

LETTERS_PER_SECOND = 15  # no model says when its words sound
LIVE_S = 0.25  # with less audio in hand, the model speaks in real time, and a word sounds about as it comes
SHORTEST_CAPTION_S, LONGEST_CAPTION_S = 2, 10
PAUSE_S, QUIET_DB = 0.05, -45
_WORD = re.compile(r"\s*\S+|\s+")


class CaptionedReply(Reply):
    def __init__(
        self, source: Generation, recogniser: Recogniser, options: ReplyOptions, language: str, *, wordless: bool
    ) -> None:
        """`wordless`: the model gives no text, so there is no need to wait and see."""
        super().__init__(source, options)
        self._recogniser, self._language, self._wordless = recogniser, language, wordless
        self._has_text = False  # of the model's own
        self._early: deque[tuple[str, float]] = deque()  # words whose audio is yet to come, and when they may sound
        self._text_s = 0.0  # when the text so far may end
        self._audio_at_last_text_s = 0.0
        self._uncaptioned: list[Audio] = []
        self._captioned_s = 0.0
        self._has_captions = False

    async def _make(self) -> None:
        stretches: asyncio.Queue[Audio | None] = asyncio.Queue()
        captioning = asyncio.create_task(self._caption(stretches))
        try:
            while (part := await self._next_part()) is not None:
                if isinstance(part, ToolCall):
                    self.track.add_call(part)
                elif isinstance(part, str):
                    self._add_text(part)
                elif part.seconds:
                    self._add_sound(part)
                    if self._wordless and self._at_a_pause():
                        stretches.put_nowait(self._take_stretch())
            self._release_words(all_of_them=True)
            if self._uncaptioned:
                stretches.put_nowait(self._take_stretch())
            stretches.put_nowait(None)
            await captioning
        finally:
            captioning.cancel()

    def _add_sound(self, audio: Audio) -> None:
        self._reached("first_clause")
        if self.options.spoken:
            self._add_audio(audio)
            self._release_words()
        if not self._has_text:
            self._uncaptioned.append(audio)

    def _add_text(self, text: str) -> None:
        for word in _WORD.findall(text):
            seconds = len(word) / LETTERS_PER_SECOND
            keeps_pace = self.track.started and self.track.seconds_ready < LIVE_S and not self._early
            if keeps_pace and self._seconds > self._audio_at_last_text_s:
                self._text_s = self._seconds - seconds / 2 - PAUSE_S
            self._early.append((word, max(0.0, self._text_s + seconds / 2)))
            self._text_s += seconds
            self._has_text, self._uncaptioned, self._audio_at_last_text_s = True, [], self._seconds
        self._release_words(all_of_them=not self.options.spoken)

    def _release_words(self, *, all_of_them: bool = False) -> None:
        """A word that went out ahead of its audio would be in the history even if nobody heard it."""
        while self._early and (all_of_them or self._early[0][1] < self._seconds):
            word, at = self._early.popleft()
            self.track.add_word(word, min(at, self._seconds))

    def _at_a_pause(self) -> bool:
        seconds, last = sum(audio.seconds for audio in self._uncaptioned), self._uncaptioned[-1]
        quiet = decibels(last.samples[-round(PAUSE_S * last.rate) :]) < QUIET_DB
        return seconds >= (SHORTEST_CAPTION_S if quiet else LONGEST_CAPTION_S)

    def _take_stretch(self) -> Audio:
        chunks, self._uncaptioned = self._uncaptioned, []
        return Audio(join(audio.samples for audio in chunks), chunks[0].rate).resampled(RATE)

    async def _caption(self, stretches: asyncio.Queue[Audio | None]) -> None:
        while stretch := await stretches.get():
            for start in range(0, len(stretch.samples), MAX_SECONDS * RATE):
                piece = Audio(stretch.samples[start : start + MAX_SECONDS * RATE], RATE)
                words = await self._words_in(piece)
                for place, word in enumerate(words):
                    at = self._captioned_s + piece.seconds * (place + 0.5) / len(words)
                    self.track.add_word(f" {word}" if self._has_captions else word, at)
                    self._has_captions = True
                self._captioned_s += piece.seconds

    async def _words_in(self, audio: Audio) -> list[str]:
        if decibels(audio.samples) < QUIET_DB:  # given silence, a recogniser makes words up
            return []
        try:
            async with asyncio.timeout(ENGINE_DEADLINE_S):
                return (await self._recogniser.transcribe(audio, "", Urgency.SOON, self._language)).text.split()
        except Exception as error:  # the listener still gets the reply
            log.warning("A reply could not be transcribed: %s", describe(error))
            return []
