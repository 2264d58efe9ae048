"""The conversation as both sides know it: what the user said, and what they heard."""

import secrets
from dataclasses import dataclass, field

from antiphon.engines.llm import Message, Role

MAX_ITEMS, MAX_CHARACTERS = 2000, 2_000_000  # beyond either, the oldest are forgotten; no model sees that far back


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


@dataclass(eq=False)
class Item:
    role: Role
    text: str = ""
    spoken: bool = False
    id: str = field(default_factory=lambda: new_id("item"))
    complete: bool = True
    seconds: float = 0.0  # of its audio
    marks: list[tuple[float, int]] = field(default_factory=list)  # when each word sounds, and where it ends in `text`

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
        return next((item for item in reversed(self.items) if item.id == item_id), None)

    def before(self, item: Item) -> str | None:
        place = self.items.index(item) if item in self.items else 0
        return self.items[place - 1].id if place else None

    def add(self, item: Item, place: int | None = None) -> None:
        while len(self.items) >= MAX_ITEMS or sum(len(old.text) for old in self.items) > MAX_CHARACTERS:
            del self.items[0]
            place = place and place - 1
        self.items.insert(len(self.items) if place is None else place, item)

    def remove(self, item: Item) -> bool:
        if known := item in self.items:
            self.items.remove(item)
        return known

    def messages(self, instructions: str, *coming: Message) -> list[Message]:
        said = [Message(item.id, item.role, item.text.strip()) for item in self.items if item.text.strip()]
        return [Message("", "system", instructions), *said, *coming]
