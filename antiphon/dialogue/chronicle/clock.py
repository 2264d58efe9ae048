"""The call's one clock, onto which the wall clock and the input's samples are both mapped."""

import asyncio

from antiphon.timeline import INPUT_LATENESS_S


class CallClock:
    """It follows the wall clock, and jumps ahead when input comes faster than that."""

    def __init__(self) -> None:
        self.input_delay = 0.0  # by which the latest input trailed the clock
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

    def input_reached(self, position: float) -> None:
        if self._input_zero is None or self.now - self.of_input(position) > INPUT_LATENESS_S:
            self._input_zero = max(self._input_zero or 0, self.now - position)  # the microphone had been off
        delay = self.now - self.of_input(position)
        self._zero += min(delay, 0)
        self.input_delay = max(delay, 0)
