"""A call has several ways to end, each a coroutine."""

import asyncio
from collections.abc import Coroutine
from typing import Any


async def first_to_end(*ways: Coroutine[Any, Any, object]) -> None:
    """Runs them all, and stops the rest when one returns or raises."""
    tasks = list(map(asyncio.create_task, ways))
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
