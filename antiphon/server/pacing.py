"""The beat of a transport that must send a frame every 20 ms."""

import asyncio
from collections.abc import AsyncIterator

MAX_CATCH_UP_S = 0.1  # after a longer stall, a burst would only fill the far end's buffer for good


async def beats(period_s: float) -> AsyncIterator[None]:
    """Counted from the start, so that lateness does not add up."""
    clock = asyncio.get_running_loop().time
    due = clock()
    while True:
        yield
        due = max(due + period_s, clock() - MAX_CATCH_UP_S)
        await asyncio.sleep(due - clock())
