"""The life of each response: started, held or ducked, and ended exactly once."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace

from antiphon.dialogue import events
from antiphon.dialogue.events import Emit, Response
from antiphon.dialogue.history import History, Item, new_id
from antiphon.dialogue.speaking.playout import Playout
from antiphon.dialogue.speaking.reply import Reply
from antiphon.engines.llm import ToolCall
from antiphon.timeline import Ending


@dataclass(frozen=True)
class _Active:
    response: Response
    reply: Reply
    playout: Playout
    task: asyncio.Task[None]


class Mouth:
    def __init__(self, history: History, emit: Emit) -> None:
        self._history, self._emit = history, emit
        self.latest: Item | None = None  # not counting asides
        self._active: _Active | None = None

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
        return any(word.endswith(("?", "？")) for word in [*self.last_words.split()[-2:], *coming])

    def start(
        self, reply: Reply, lead_s: float | None, *, aside: bool = False, metadata: Mapping[str, str] | None = None
    ) -> Response:
        self.end("turn_detected")  # an aside gives way to anything
        item = Item("assistant", spoken=reply.options.spoken, complete=False)
        response = Response(item, reply.options, aside, metadata, reply.milestones)
        if not aside:
            self.latest = item
        playout = Playout(response, reply.track, lead_s, self._say, lambda call: self._call_tool(response, call))
        self._active = _Active(response, reply, playout, asyncio.create_task(self._play(playout, reply)))
        self._emit(events.ResponseStarted(response))
        return response

    def set_gain(self, gain: float) -> None:
        if self._active:
            self._active.playout.set_gain(gain)

    def end(self, outcome: Ending) -> None:
        """Stopping the playout is all that keeps stale audio from the listener: nothing else sends any."""
        if (active := self._active) is None:
            return
        self._active = None
        active.task.cancel()
        active.reply.cancel()
        item, unheard = active.response.item, ""
        if outcome in ("turn_detected", "client_cancelled"):
            whole = item.text + active.reply.track.text_ready
            item.keep_until(active.playout.seconds_played)
            unheard = whole[len(item.text) :]
        item.complete = outcome == "completed"
        error = active.reply.error if outcome == "failed" else None
        self._emit(events.ResponseEnded(active.response, outcome, active.reply.source.usage, error, unheard))

    def _say(self, event: events.ResponseAudio | events.ResponseText) -> None:
        """A response that only calls a tool has no message, so the message exists from its first sound or word."""
        if (response := event.response).item not in response.outputs:
            self._add(response, response.item)
            self._emit(events.MessageOpened(response))
        self._emit(event)

    def _call_tool(self, response: Response, call: ToolCall) -> None:
        if response.options.tool_choice == "none":  # not every model obeys
            return
        item = Item("assistant", call=replace(call, id=call.id or new_id("call")))
        item.private = call.name not in response.options.client_tools
        self._add(response, item)
        self._emit(events.ToolCalled(response, item))

    def _add(self, response: Response, item: Item) -> None:
        if not item.private:
            response.outputs.append(item)
        if not response.aside:
            self._history.add(item)

    async def _play(self, playout: Playout, reply: Reply) -> None:
        await playout.run()
        self.end("failed" if reply.error else "max_output_tokens" if reply.source.usage.cut_short else "completed")
