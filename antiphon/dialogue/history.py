"""The conversation as both sides know it: what the user said, what they heard, and the tools that were called."""

import itertools
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from antiphon.audio import Audio
from antiphon.engines.llm import Message, Role, ToolCall
from antiphon.languages import ENGLISH

MAX_ITEMS, MAX_CHARACTERS = 2000, 2_000_000  # beyond either, the oldest are forgotten; no model sees that far back
# Old turns lose their audio many at a time, because a model that hears must then read the rest again.
MAX_AUDIO_S, TRIMMED_AUDIO_S = 90, 30
NO_RESULT_YET = "There is no result yet. Do not call the tool again."


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


@dataclass(eq=False)
class Item:
    """A message; or, with `call`, an assistant's tool call or a tool's result."""

    role: Role
    text: str = ""
    spoken: bool = False
    id: str = field(default_factory=lambda: new_id("item"))
    complete: bool = True
    seconds: float = 0.0  # of its audio
    marks: list[tuple[float, int]] = field(default_factory=list)  # when each word sounds, and where it ends in `text`
    call: ToolCall | None = None
    private: bool = False  # the server's own, such as its tool calls, of which the client is not told
    audio: Audio | None = None
    language: str = ENGLISH

    @property
    def message(self) -> Message:
        return Message(self.id, self.role, self.text.strip(), self.call, self.audio)

    @property
    def characters(self) -> int:
        return len(self.text) + (len(self.call.arguments) if self.call else 0)

    def add_word(self, written: str, at: float) -> None:
        self.text += written
        self.marks.append((at, len(self.text)))

    def keep_until(self, seconds: float) -> None:
        """Forget the words that were not heard. This can only shorten it."""
        if seconds < self.seconds:
            self.seconds = seconds
            self.marks = [mark for mark in self.marks if mark[0] < seconds]
            self.text = self.text[: self.marks[-1][1]] if self.marks else ""


class History:
    def __init__(self) -> None:
        self.items: list[Item] = []

    def find(self, item_id: str) -> Item | None:
        return next((item for item in reversed(self.items) if item.id == item_id and not item.private), None)

    def before(self, item: Item) -> str | None:
        place = self.items.index(item) if item in self.items else 0
        return next((earlier.id for earlier in reversed(self.items[:place]) if not earlier.private), None)

    def add(self, item: Item, place: int | None = None) -> None:
        characters = sum(old.characters for old in self.items)
        while len(self.items) >= MAX_ITEMS or characters > MAX_CHARACTERS:
            characters -= self.items.pop(0).characters
            place = place and place - 1
        if item.audio:
            self._make_room_for(item.audio)
        self.items.insert(len(self.items) if place is None else place, item)

    def remove(self, item: Item) -> bool:
        if known := item in self.items:
            self.items.remove(item)
        return known

    def _make_room_for(self, audio: Audio) -> None:
        recorded = [(item, item.audio.seconds) for item in reversed(self.items) if item.audio]
        totals = [audio.seconds + total for total in itertools.accumulate(seconds for _, seconds in recorded)]
        if totals and totals[-1] > MAX_AUDIO_S:
            for (item, _), total in zip(recorded, totals, strict=True):
                item.audio = item.audio if total <= TRIMMED_AUDIO_S else None


def messages_of(items: Sequence[Item]) -> Iterator[Message]:
    """For a model, to which a tool call with no result right after it is an error.

    A result that came after the conversation had moved on stays where it came, with its call said again before it.
    """
    said = [item for item in items if item.call or item.text.strip()]
    for about_tools, group in itertools.groupby(said, lambda item: item.call is not None):
        run = [item.message for item in group]
        if not about_tools:
            yield from run
            continue
        results = {message.call: message for message in run if message.role == "tool"}
        for message in run:
            if message.role != "tool":
                yield message
                yield results.pop(message.call, Message(f"{message.id}?", "tool", NO_RESULT_YET, message.call))
        for call, result in results.items():
            again = call and replace(call, id=f"{call.id}_late")
            yield Message(f"{result.id}?", "assistant", "", again)
            yield replace(result, call=again)
