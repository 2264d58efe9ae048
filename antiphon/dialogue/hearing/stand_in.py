"""A clock that counts samples stops when they do. This puts the wall clock behind it."""

import asyncio
from collections.abc import Callable

LATE_S, STEP_S = 0.4, 0.05
LONGEST_CHUNK_S = 2.0  # a longer one is a file, not a part of a stream


class StandIn:
    """Offers silence in place of input that is late, for as long as `fill_in` takes it."""

    def __init__(self, fill_in: Callable[[float], bool]) -> None:
        self._fill_in = fill_in
        self._timer: asyncio.TimerHandle | None = None

    def watch(self, chunk_s: float = 0.0) -> None:
        """The next chunk is not late before the last one's length has passed."""
        if self._timer is None:
            self._wait(LATE_S + min(chunk_s, LONGEST_CHUNK_S), LATE_S)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _wait(self, delay: float, silence: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(delay, self._offer, silence)

    def _offer(self, silence: float) -> None:
        if self._fill_in(silence):
            self._wait(STEP_S, STEP_S)
        else:
            self._timer = None
