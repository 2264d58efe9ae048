"""A token bucket."""

import asyncio


class Allowance:
    def __init__(self, burst: float, per_second: float) -> None:
        self._burst, self._per_second = burst, per_second
        self._clock = asyncio.get_running_loop().time
        self._left, self._at = burst, self._clock()

    def spend(self, amount: float) -> float:
        """Returns the seconds until the debt is paid, or 0. No debt is larger than the burst."""
        now = self._clock()
        self._left = min(self._burst, self._left + (now - self._at) * self._per_second)
        self._left, self._at = max(-self._burst, self._left - amount), now
        return max(0.0, -self._left / self._per_second)
