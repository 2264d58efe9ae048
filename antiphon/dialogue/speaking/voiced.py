"""A reply whose text is cut into pieces for a voice, just before the audio would run out."""

import asyncio
from collections import deque

from antiphon.audio import Audio
from antiphon.dialogue.options import ReplyOptions
from antiphon.dialogue.speaking.reply import ENGINE_DEADLINE_S, LOW_WATER_S, Reply
from antiphon.dialogue.text import Break, Word, WordSplitter
from antiphon.engines.llm import Generation, ToolCall
from antiphon.engines.tts import Voice

FIRST_PIECE_LETTERS = 7  # about 400 ms of speech: time to write the rest of a sentence
AHEAD_S = 3.0  # no more is made while this much is waiting
LONGEST_PIECE_WORDS = 30
STALL_S = 0.4  # a model this slow may be done with its sentence


class VoicedReply(Reply):
    def __init__(self, source: Generation, voice: Voice, options: ReplyOptions, language: str) -> None:
        super().__init__(source, options)
        self._voice, self._language = voice, language
        self._splitter = WordSplitter(language)
        self._waiting: list[Word] = []  # written, and not yet given to the voice
        self._unmarked: deque[Word] = deque()  # given to the voice, and not yet in its audio
        self._in_sentence = False

    async def _make(self) -> None:
        self._speaker = self._voice.open(self.options.speed, self._language)
        try:
            while (part := await self._next_part_or_stall()) is not None:
                if isinstance(part, ToolCall):
                    await self._say_everything()
                    self.track.add_call(part)
                elif isinstance(part, str):
                    self._waiting += self._splitter.push(part)
                    await self._say_what_is_ripe()
                    await self._until_needed()
            await self._say_everything()
        finally:
            self._speaker.close()

    async def _next_part_or_stall(self) -> str | ToolCall | Audio | None:
        coming = asyncio.create_task(self._next_part())
        try:
            if not (await asyncio.wait([coming], timeout=STALL_S))[0]:
                if self._splitter.peek().endswith(tuple(".?!。？！।؟")):
                    self._waiting += self._splitter.flush()
                await (self._say_the_rest() if self._voice.piecewise else self._say_what_is_ripe())
            return await coming
        finally:
            coming.cancel()

    def _ripe(self) -> int:
        """How many of the waiting words to speak now. The more that is known of a sentence, the better it sounds."""
        words = self._waiting[:LONGEST_PIECE_WORDS]
        running_dry = self.track.started and self.track.seconds_ready < LOW_WATER_S
        # A voice that takes each piece whole is slow to start on a long one, so it gets a clause at a time.
        enough = Break.SENTENCE if self._voice.piecewise else Break.CLAUSE
        if ends := [i for i, word in enumerate(words) if word.ends >= enough]:
            return ends[0] + 1
        if len(self._waiting) > LONGEST_PIECE_WORDS:
            return len(words) - 3
        if not self._voice.piecewise:
            return 0
        if not self._seconds:
            return len(words) if sum(len(word.spoken) for word in words) >= FIRST_PIECE_LETTERS else 0
        return len(words) - len(words) // 4 if running_dry else 0

    async def _say_what_is_ripe(self) -> None:
        while count := self._ripe():
            await self._say(count)

    async def _say_the_rest(self) -> None:
        await self._say_what_is_ripe()
        if self._waiting or self._in_sentence:
            await self._say(len(self._waiting), closing=True)

    async def _say_everything(self) -> None:
        self._waiting += self._splitter.flush()
        await self._say_the_rest()

    async def _say(self, count: int, *, closing: bool = False) -> None:
        await self._until_needed()
        words, self._waiting = self._waiting[:count], self._waiting[count:]
        self._in_sentence = not closing and words[-1].ends is not Break.SENTENCE
        ahead = " ".join([*(word.spoken for word in self._waiting[:6]), self._splitter.peek()]).strip()
        self._unmarked += words
        self._reached("first_clause")
        spoken = [word.spoken for word in words]
        async with asyncio.timeout(ENGINE_DEADLINE_S):
            async for speech in self._speaker.say(spoken, ahead if self._in_sentence else None, self._urgency):
                began = self._seconds
                self._add_audio(speech.audio)
                for mark in speech.marks:
                    self.track.add_word(self._unmarked.popleft().written, began + mark)

    async def _until_needed(self) -> None:
        """A tool call may come after the words, and must not wait for them to be played."""
        while self.track.seconds_ready > AHEAD_S and not self.options.tools:
            await self.track.changed()
