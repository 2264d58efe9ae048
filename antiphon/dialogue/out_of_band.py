"""Responses beside the conversation. Each has a model context of its own, goes out unpaced, and leaves no history."""

from antiphon.dialogue import events
from antiphon.dialogue.driver import Request
from antiphon.dialogue.history import History, messages_of
from antiphon.dialogue.speaking.mind import Mind
from antiphon.dialogue.speaking.mouth import Mouth
from antiphon.engines import Engines

MAX_AT_ONCE = 4


class OutOfBand:
    def __init__(self, history: History, emit: events.Emit) -> None:
        self._history, self._emit = history, emit
        self._running: dict[str, tuple[Mind, Mouth]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def full(self) -> bool:
        return len(self._running) >= MAX_AT_ONCE

    def start(self, request: Request, engines: Engines, language: str) -> None:
        mind, mouth = Mind(engines), Mouth(self._history, self._on_event)
        prompt = request.options.prompt(list(messages_of(self._history.items)), with_audio=mind.model.hears)
        reply = mind.answer(prompt, request.options, language)
        self._running[mouth.start(reply, None, aside=True, metadata=request.metadata).id] = mind, mouth

    def cancel(self, response_id: str) -> bool:
        if known := response_id in self._running:
            self._running[response_id][1].end("client_cancelled")
        return known

    def close(self) -> None:
        for response_id in list(self._running):
            self.cancel(response_id)

    def _on_event(self, event: events.Event) -> None:
        if isinstance(event, events.ResponseEnded):
            self._running.pop(event.response.id)[0].close()
        self._emit(event)
