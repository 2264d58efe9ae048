"""Frees calls that have ended. Each is a ring of references around its audio, which Python is slow to collect."""

import asyncio
import contextvars
import gc

from antiphon.dialogue.program import CallHandle

SWEEP_AFTER_S = 3.0


class Sweeper:
    def __init__(self) -> None:
        gc.freeze()  # a full collection over all that was imported would stall the audio
        self._due = False

    async def note(self, _: CallHandle) -> None:
        """A hook for the end of a call."""
        if not self._due:
            self._due = True
            # The hook's own context would keep its call alive.
            asyncio.get_running_loop().call_later(SWEEP_AFTER_S, self._sweep, context=contextvars.Context())

    def _sweep(self) -> None:
        self._due = False
        gc.collect()
