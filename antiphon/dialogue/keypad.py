"""The keys that a caller presses, gathered into a turn."""

import asyncio
from collections.abc import Callable

KEYS = frozenset("0123456789*#ABCD")
BETWEEN_KEYS_S = 1.5  # after this long, or at a #, the entry is complete
MAX_KEYS = 64


class Keypad:
    def __init__(self, on_key: Callable[[], None], on_entry: Callable[[str], None]) -> None:
        self._on_key, self._on_entry = on_key, on_entry
        self._keys = ""
        self._closed = False
        self._timer: asyncio.TimerHandle | None = None

    def pressed(self, key: str) -> None:
        if key not in KEYS or self._closed:
            return
        self._on_key()
        self._keys += key
        self._stop_timer()
        if key == "#" or len(self._keys) >= MAX_KEYS:
            self._finish()
        else:
            self._timer = asyncio.get_running_loop().call_later(BETWEEN_KEYS_S, self._finish)

    def close(self) -> None:
        self._closed = True
        self._stop_timer()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _finish(self) -> None:
        keys, self._keys = self._keys, ""
        self._on_entry(keys)
