"""Makes one reply: text from the model, cut into pieces for the voice just before the audio would run out."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence

from antiphon.audio import Audio, Resampler
from antiphon.dialogue.options import ReplyOptions
from antiphon.dialogue.speaking.track import Track
from antiphon.dialogue.text import Break, Word, WordSplitter
from antiphon.engines.llm import Generation, Usage
from antiphon.engines.tts import Voice
from antiphon.engines.worker import Urgency
from antiphon.errors import describe

log = logging.getLogger(__name__)

FIRST_PIECE_LETTERS = 7  # about 400 ms of speech: time to write the rest of a sentence
LOW_WATER_S = 0.12  # with this little audio left, speak what there is
AHEAD_S = 3.0  # no more is made while this much is waiting
LONGEST_PIECE_WORDS = 30
STALL_S = 0.4  # a model this slow may be done with its sentence
ENGINE_DEADLINE_S = 20.0


class Script:
    """A reply whose text is already known."""

    usage = Usage()

    def __init__(self, text: str) -> None:
        self._parts = iter([text])

    async def next(self, urgency: Urgency) -> str | None:
        return next(self._parts, None)


class Reply:
    """Starts work at once. It touches nothing but its own track, so one that is not wanted leaves no trace."""

    def __init__(self, source: Generation, voice: Voice, options: ReplyOptions) -> None:
        self.source, self.options, self.track = source, options, Track(options.codec.rate)
        self.error: str | None = None
        self.milestones: dict[str, float] = {}
        self._voice = voice
        self._splitter = WordSplitter()
        self._waiting: list[Word] = []  # written, and not yet given to the voice
        self._unmarked: deque[Word] = deque()  # given to the voice, and not yet in its audio
        self._seconds = 0.0
        self._in_sentence = False
        self._resampler: Resampler | None = None
        self._task = asyncio.create_task(self._make())

    def cancel(self) -> None:
        self._task.cancel()

    async def _make(self) -> None:
        try:
            await (self._speak() if self.options.spoken else self._write())
        except Exception as error:
            self.error = describe(error)
            log.warning("A reply failed: %s", self.error)
        finally:
            self.track.finish()

    async def _write(self) -> None:
        while (text := await self._next_text()) is not None:
            if text:
                self.track.add_word(text, 0)

    async def _speak(self) -> None:
        self._speaker = self._voice.open(self.options.speed)
        try:
            while (text := await self._next_text_or_stall()) is not None:
                self._waiting += self._splitter.push(text)
                while count := self._ripe():
                    await self._say(count)
                await self._until_needed()
            self._waiting += self._splitter.flush()
            await self._say_the_rest()
            if self._resampler:
                self.track.add_audio(self._resampler.push(Audio.silence(0, self._resampler.source_rate), last=True))
        finally:
            self._speaker.close()

    async def _next_text(self) -> str | None:
        async with asyncio.timeout(ENGINE_DEADLINE_S):
            text = await self.source.next(self._urgency())
        if text:
            self._reached("first_token")
        return text

    async def _next_text_or_stall(self) -> str | None:
        coming = asyncio.create_task(self._next_text())
        try:
            if not (await asyncio.wait([coming], timeout=STALL_S))[0]:
                if self._splitter.peek().endswith((".", "?", "!")):
                    self._waiting += self._splitter.flush()
                await self._say_the_rest()
            return await coming
        finally:
            coming.cancel()

    def _ripe(self) -> int:
        """How many of the waiting words to speak now. The more that is known of a sentence, the better it sounds."""
        words = self._waiting[:LONGEST_PIECE_WORDS]
        if ends := [i for i, word in enumerate(words) if word.ends is Break.SENTENCE]:
            return ends[0] + 1
        if len(self._waiting) > LONGEST_PIECE_WORDS:
            return len(words) - 3
        if not self._seconds:
            return len(words) if sum(len(word.spoken) for word in words) >= FIRST_PIECE_LETTERS else 0
        if self.track.started and self.track.seconds_ready < LOW_WATER_S:
            return len(words) - len(words) // 4
        return 0

    async def _say_the_rest(self) -> None:
        while count := self._ripe():
            await self._say(count)
        if self._waiting or self._in_sentence:
            await self._say(len(self._waiting), closing=True)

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
                self._add(speech.audio, speech.marks)

    def _add(self, audio: Audio, marks: Sequence[float]) -> None:
        self._reached("first_audio")
        self._resampler = self._resampler or Resampler(audio.rate, self.track.rate)
        self.track.add_audio(self._resampler.push(audio))
        for mark in marks:
            self.track.add_word(self._unmarked.popleft().written, self._seconds + mark)
        self._seconds += audio.seconds

    async def _until_needed(self) -> None:
        while self.track.seconds_ready > AHEAD_S:
            await self.track.changed()

    def _reached(self, milestone: str) -> None:
        self.milestones.setdefault(milestone, asyncio.get_running_loop().time())

    def _urgency(self) -> Urgency:
        return Urgency.NOW if self.track.seconds_ready < 2 * LOW_WATER_S else Urgency.SOON
