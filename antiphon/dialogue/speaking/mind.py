"""One call's use of its language model: reading ahead, and replies that are prepared before they are wanted."""

import asyncio
import contextlib
from dataclasses import replace

from antiphon.dialogue.options import ReplyOptions
from antiphon.dialogue.speaking.captioned import CaptionedReply
from antiphon.dialogue.speaking.reply import Reply, Script
from antiphon.dialogue.speaking.voiced import VoicedReply
from antiphon.engines import Engines
from antiphon.engines.e2e import DuplexModel
from antiphon.engines.llm import Chat, ChatModel, Generation, Prompt
from antiphon.errors import EngineError


class Mind:
    def __init__(self, engines: Engines) -> None:
        self._engines = engines
        self._open: tuple[ChatModel, Chat] | None = None
        self._prepared: tuple[tuple[Prompt, ReplyOptions, str], Reply] | None = None
        self._latest: Reply | None = None
        self._reading: asyncio.Task[None] | None = None

    @property
    def model(self) -> ChatModel:
        assert not isinstance(self._engines.llm, DuplexModel)
        return self._engines.llm

    def use(self, engines: Engines) -> None:
        """A reply that has started is finished by the engines that began it."""
        self._engines = engines
        self.abandon()

    def read_ahead(self, prompt: Prompt) -> None:
        """The model has one cache for the call, which a reply in the making needs for itself."""
        if self._prepared and self._prepared[0][0] != _gist(prompt):
            self.abandon()
        if self._prepared is None and (self._latest is None or self._latest.track.finished):
            self._stop_reading()
            self._reading = asyncio.create_task(_read(self._chat(), prompt))

    def prepare(self, prompt: Prompt, options: ReplyOptions, language: str) -> Reply:
        wanted = _gist(prompt), options, language
        if self._prepared is None or self._prepared[0] != wanted:
            self.abandon()
            self._stop_reading()
            source = self._chat().generate(prompt)
            if self.model.speaks:
                reply: Reply = CaptionedReply(source, self._engines.asr, options, language, wordless=True)
            else:
                reply = self._from_text(source, options, language)
            reply.speculative = True
            self._prepared = wanted, reply
        return self._prepared[1]

    def answer(self, prompt: Prompt, options: ReplyOptions, language: str) -> Reply:
        self._latest, self._prepared = self.prepare(prompt, options, language), None
        self._latest.speculative = False
        return self._latest

    def recite(self, text: str, options: ReplyOptions, language: str) -> Reply:
        return self._from_text(Script(text), options, language)

    def abandon(self) -> None:
        if self._prepared:
            self._prepared[1].cancel()
            self._prepared = None

    def close(self) -> None:
        self.abandon()
        self._stop_reading()
        if self._open:
            self._open[1].close()
            self._open = None

    def _chat(self) -> Chat:
        if self._open is None or self._open[0] is not self.model:
            self.close()
            self._open = self.model, self.model.open()
        return self._open[1]

    def _from_text(self, source: Generation, options: ReplyOptions, language: str) -> Reply:
        if options.spoken:
            return VoicedReply(source, self._engines.voice_for(language), options, language)
        return Reply(source, options)

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading.cancel()


def _gist(prompt: Prompt) -> Prompt:
    *earlier, last = prompt.messages
    return replace(prompt, messages=[*earlier, replace(last, text=last.gist)])


async def _read(chat: Chat, prompt: Prompt) -> None:
    with contextlib.suppress(EngineError):  # the reply itself will meet the same error, and report it
        await chat.read_ahead(prompt)
