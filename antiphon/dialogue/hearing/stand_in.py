"""A clock that counts samples stops when they do. This puts the wall clock behind it."""

import asyncio
from collections.abc import Callable

LATE_S, STEP_S = 0.4, 0.05
LONGEST_CHUNK_S = 2.0  # a longer one is a file, not a part of a stream


class StandIn:
    """Offers silence in place of input that is late, for as long as `fill_in` takes it."""

    def __init__(self, fill_in: Callable[[float], bool]) -> None:
        self._fill_in = fill_in
        self._loop = asyncio.get_running_loop()
        self._due: float | None = None
        self._silence = 0.0
        self._timer: asyncio.TimerHandle | None = None  # rings by `_due`; setting it anew for each chunk costs more
        self._rings_at = 0.0  # uvloop's handle for a time that has come does not know it

    def watch(self, chunk_s: float = 0.0) -> None:
        """The next chunk is not late before the last one's length has passed."""
        if self._due is None:
            self._wait(LATE_S + min(chunk_s, LONGEST_CHUNK_S), LATE_S)

    def pause(self) -> None:
        """Input has come."""
        self._due = None

    def stop(self) -> None:
        self.pause()
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _wait(self, delay: float, silence: float) -> None:
        due = self._loop.time() + delay
        if self._timer is None or due < self._rings_at:
            self.stop()
            self._set_timer(due)
        self._due, self._silence = due, silence

    def _set_timer(self, due: float) -> None:
        self._timer, self._rings_at = self._loop.call_at(due, self._ring), due

    def _ring(self) -> None:
        self._timer = None
        if self._due is None:
            return
        if self._due > self._rings_at:
            self._set_timer(self._due)
        elif self._fill_in(self._silence):
            self._wait(STEP_S, STEP_S)
        else:
            self._due = None
