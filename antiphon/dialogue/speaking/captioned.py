"""A reply from a model that speaks for itself. Its words are the model's own, or else what our recogniser hears."""

import asyncio
import logging
import re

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
        self._letters = 0  # of the model's own text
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
            if self._uncaptioned and not self._letters:
                stretches.put_nowait(self._take_stretch())
            stretches.put_nowait(None)
            await captioning
        finally:
            captioning.cancel()

    def _add_sound(self, audio: Audio) -> None:
        self._reached("first_clause")
        if self.options.spoken:
            self._add_audio(audio)
        if not self._letters:
            self._uncaptioned.append(audio)

    def _add_text(self, text: str) -> None:
        for word in _WORD.findall(text):
            self.track.add_word(word, (self._letters + len(word) / 2) / LETTERS_PER_SECOND)
            self._letters += len(word)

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
