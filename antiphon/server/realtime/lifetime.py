"""Ends a call that is too long, whose client has gone quiet, or that floods the server."""

import asyncio
import math
from collections.abc import Callable

from antiphon.server.allowance import Allowance
from antiphon.server.realtime.announcer import Announcer

EVENTS = 5000, 500  # a burst, which restores a whole history, and a number for each second
EVENT_AUDIO_S = 0.005  # an event with this much audio is not counted, so that a file may come in small pieces
LAST_EVENT_S = 0.3  # for the error to leave before the line closes


class Lifetime:
    def __init__(self, announcer: Announcer, hang_up: Callable[[], None], longest_s: float, idle_s: float) -> None:
        self.ending: str | None = None  # the code of the error that the client was given
        self._announcer, self._hang_up, self._longest_s, self._idle_s = announcer, hang_up, longest_s, idle_s
        self._loop, self._events = asyncio.get_running_loop(), Allowance(*EVENTS)
        self._began = self._active_at = self._loop.time()
        self._timer: asyncio.TimerHandle | None = None
        self._check()

    def active(self) -> None:
        self._active_at = self._loop.time()

    def count_event(self, audio_s: float) -> None:
        self.active()
        if audio_s < EVENT_AUDIO_S and self._events.spend(1):
            self._end("rate_limit_exceeded", f"The call was ended for sending more than {EVENTS[1]} events a second.")

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _check(self) -> None:
        now, expires, idles = self._loop.time(), self._began + self._longest_s, self._active_at + self._idle_s
        if now >= expires:
            self._end("session_expired", f"Your session hit the maximum duration of {self._longest_s / 60:g} minutes.")
        elif now >= idles:
            self._end("session_expired", f"Your session sent nothing for {self._idle_s / 60:g} minutes.")
        elif (due := min(expires, idles)) < math.inf:
            self._timer = self._loop.call_later(due - now + 0.001, self._check)

    def _end(self, code: str, message: str) -> None:
        if self.ending is None:
            self.ending = code
            self._announcer.error("invalid_request_error", code, message)
            self.close()
            self._timer = self._loop.call_later(LAST_EVENT_S, self._hang_up)
