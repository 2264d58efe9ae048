"""The call's one clock, onto which the wall clock and the input's samples are both mapped."""

import asyncio

from antiphon.timeline import INPUT_LATENESS_S


class CallClock:
    """It follows the wall clock, and jumps ahead when input comes faster than that."""

    def __init__(self) -> None:
        self.input_delay = 0.0  # by which the latest input trailed the clock
        self.chunk_s = 0.0
        self.jumped = 0.0  # in all
        self._wall = asyncio.get_running_loop().time
        self._zero = self._wall()
        self._input_zero: float | None = None

    @property
    def now(self) -> float:
        return self.of_wall(self._wall())

    def of_wall(self, time: float) -> float:
        return time - self._zero

    def of_input(self, position: float) -> float:
        return max(0.0, position + (self._input_zero or 0))

    def input_arrived(self, position: float, seconds: float) -> None:
        """A chunk has come, which ends at `position`."""
        self.chunk_s = seconds
        if self._input_zero is None or self.now - self.of_input(position) > INPUT_LATENESS_S:
            self._input_zero = max(self._input_zero or 0, self.now - position)  # the microphone had been off
        self.input_delay = max(self.now - self.of_input(position), 0)

    def input_reached(self, position: float) -> float:
        """Part of that chunk has been listened to. Returns its time."""
        ahead = max(self.of_input(position) - self.now, 0)
        self._zero -= ahead
        self.jumped += ahead
        return self.of_input(position)
