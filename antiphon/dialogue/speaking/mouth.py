"""The life of each response: prepared unheard, started, held or ducked, and ended exactly once."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from antiphon.dialogue.events import Emit, Outcome, Response, ResponseEnded, ResponseStarted
from antiphon.dialogue.history import History, Item
from antiphon.dialogue.options import ReplyOptions
from antiphon.dialogue.speaking.playout import Playout
from antiphon.dialogue.speaking.reply import Reply, Script
from antiphon.engines import Engines
from antiphon.engines.llm import Message
from antiphon.errors import EngineError


@dataclass(frozen=True)
class _Active:
    response: Response
    reply: Reply
    playout: Playout
    task: asyncio.Task[None]


class Mouth:
    def __init__(self, engines: Engines, history: History, emit: Emit) -> None:
        self._voice, self._chat, self._history, self._emit = engines.tts, engines.llm.open(), history, emit
        self.latest: Item | None = None  # not counting asides
        self._prepared: tuple[Sequence[Message], Reply] | None = None
        self._active: _Active | None = None
        self._reading: asyncio.Task[None] | None = None

    @property
    def response(self) -> Response | None:
        return self._active.response if self._active else None

    @property
    def busy(self) -> bool:
        return self._active is not None and not self._active.response.aside

    @property
    def last_words(self) -> str:
        return self.latest.text[-200:] if self.latest else ""

    @property
    def asking(self) -> bool:
        """A question ends within a word or two of what is being heard."""
        coming = self._active.reply.track.text_ready.split()[:2] if self._active else []
        return any(word.endswith("?") for word in [*self.last_words.split()[-2:], *coming])

    def read_ahead(self, messages: Sequence[Message]) -> None:
        """The model has one cache for the call, which a reply in the making needs for itself."""
        if self._prepared is None and (self._active is None or self._active.reply.track.finished):
            self._stop_reading()
            self._reading = asyncio.create_task(self._read(messages))

    def prepare(self, messages: Sequence[Message], options: ReplyOptions) -> Reply:
        if self._prepared is None or (self._prepared[0], self._prepared[1].options) != (messages, options):
            self.abandon()
            self._stop_reading()
            self._prepared = messages, Reply(self._chat.generate(messages, options.max_tokens), self._voice, options)
        return self._prepared[1]

    def abandon(self) -> None:
        if self._prepared:
            self._prepared[1].cancel()
            self._prepared = None

    def answer(self, options: ReplyOptions, lead_s: float | None, metadata: Mapping[str, str] | None) -> None:
        reply = self.prepare(self._history.messages(options.instructions), options)
        self._prepared = None
        self._start(reply, lead_s, metadata=metadata)

    def recite(self, text: str, options: ReplyOptions, lead_s: float | None, *, aside: bool = False) -> None:
        self._start(Reply(Script(text), self._voice, options), lead_s, aside=aside)

    def set_gain(self, gain: float) -> None:
        if self._active:
            self._active.playout.set_gain(gain)

    def end(self, outcome: Outcome) -> None:
        """Stopping the playout is all that keeps stale audio from the listener: nothing else sends any."""
        if (active := self._active) is None:
            return
        self._active = None
        active.task.cancel()
        active.reply.cancel()
        if outcome in ("turn_detected", "client_cancelled"):
            active.response.item.keep_until(active.playout.seconds_played)
        active.response.item.complete = outcome == "completed"
        error = active.reply.error if outcome == "failed" else None
        self._emit(ResponseEnded(active.response, outcome, active.reply.source.usage, error))

    def close(self) -> None:
        self.end("client_cancelled")
        self.abandon()
        self._stop_reading()
        self._chat.close()

    def _start(
        self, reply: Reply, lead_s: float | None, *, aside: bool = False, metadata: Mapping[str, str] | None = None
    ) -> None:
        self.end("turn_detected")  # an aside gives way to anything
        item = Item("assistant", spoken=reply.options.spoken, complete=False)
        response = Response(item, reply.options, aside, metadata, reply.milestones)
        if not aside:
            self._history.add(item)
            self.latest = item
        playout = Playout(response, reply.track, lead_s, self._emit)
        self._active = _Active(response, reply, playout, asyncio.create_task(self._play(playout, reply)))
        self._emit(ResponseStarted(response))

    async def _play(self, playout: Playout, reply: Reply) -> None:
        await playout.run()
        self.end("failed" if reply.error else "max_output_tokens" if reply.source.usage.cut_short else "completed")

    async def _read(self, messages: Sequence[Message]) -> None:
        with contextlib.suppress(EngineError):  # the reply itself will meet the same error, and report it
            await self._chat.read_ahead(messages)

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading.cancel()
