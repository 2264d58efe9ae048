"""Takes out of a stream of text what a server may leave in it that is not for the user: reasoning and raw calls."""

import re

_NAMES = ("think", "thinking", "tool_call")
_TAGS = [f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")]
_TAG = re.compile(f"({'|'.join(_TAGS)})")


class Unspoken:
    def __init__(self) -> None:
        self.seen: set[str] = set()  # the names of the blocks
        self._held = ""  # it may be the start of a tag
        self._until: str | None = None

    def push(self, text: str) -> str:
        text, self._held = self._held + text, ""
        if (start := text.rfind("<")) >= 0 and any(tag[:-1].startswith(text[start:]) for tag in _TAGS):
            text, self._held = text[:start], text[start:]
        kept = ""
        for piece in _TAG.split(text):
            if self._until:
                self._until = None if piece == self._until else self._until
            elif piece not in _TAGS:
                kept += piece
            elif not piece.startswith("</"):
                self._until = f"</{piece[1:]}"
                self.seen.add(piece[1:-1])
        return kept

    def flush(self) -> str:
        return "" if self._until else self._held
