"""What Twilio has yet to play. It sends each mark back once the audio before it has been played."""

import asyncio
import itertools
from collections import deque
from dataclasses import dataclass

MAX_PENDING = 3000  # a minute of frames; older ones count as heard


@dataclass(frozen=True)
class _Piece:
    mark: int
    item_id: str
    start_s: float
    end_s: float


class Marks:
    def __init__(self) -> None:
        self.all_played = asyncio.Event()
        self.all_played.set()
        self._pending: deque[_Piece] = deque(maxlen=MAX_PENDING)
        self._last = _Piece(0, "", 0, 0)
        self._numbers = itertools.count(1)

    def after(self, item_id: str, seconds: float) -> str:
        """The name of the mark that follows this much more of a reply."""
        start_s = self._last.end_s if self._last.item_id == item_id else 0.0
        self._last = _Piece(next(self._numbers), item_id, start_s, start_s + seconds)
        self._pending.append(self._last)
        self.all_played.clear()
        return str(self._last.mark)

    def returned(self, name: str) -> None:
        """Raises `ValueError` for a name that is not ours."""
        mark = int(name)
        while self._pending and self._pending[0].mark <= mark:
            self._pending.popleft()
        if not self._pending:
            self.all_played.set()

    def clear(self) -> dict[str, float]:
        """The seconds that were heard of each reply that is cut short.

        `clear` makes Twilio return the marks of the audio that it drops. They are older than any pending by then.
        """
        heard = {piece.item_id: piece.start_s for piece in reversed(self._pending)}
        self._pending.clear()
        self.all_played.set()
        return heard
