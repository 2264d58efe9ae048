"""The system under test, as all the calls of a run share it."""

import asyncio
import contextlib
import functools
import itertools
from collections.abc import AsyncIterator
from typing import Any

from antiphon.audio import Audio
from antiphon.benchmarks.calls import identity
from antiphon.benchmarks.listener import DEFAULT_LISTENER, Listener
from antiphon.benchmarks.runs import System
from antiphon.clients.caller import Caller, calling
from antiphon.clients.conditions import IDEAL, Conditions
from antiphon.clients.connection import Busy
from antiphon.clients.dialling import dial
from antiphon.clients.line import AudioLine
from antiphon.errors import CallError
from antiphon.settings import Settings

SETTLE_S = 1.5  # within which a greeting begins
FULL_FOR_S = 120
_RETRY_S = 1.0


class Unreachable(CallError):
    """No call can be placed, so the run stops."""


class Server:
    def __init__(self, url: str, key: str | None, settings: Settings, *, own: bool = False) -> None:
        """`own` says that it was started with `settings`."""
        self.system, self.greets = System(), False  # until `probe`
        self._url, self._key, self._settings, self._own = url, key, settings, own
        self._open_calls = 0
        self._queue = asyncio.Lock()

    async def probe(self, *, commits: bool) -> System:
        """One short call tells what the server is. It tries a commit, since some ignore `turn_detection: null`."""
        session = {"audio": {"input": {"turn_detection": None}}} if commits else {}
        async with self.call(session) as caller:
            events = not isinstance(caller.connection, AudioLine)
            await caller.wait(SETTLE_S)
            self.greets = caller.loudspeaker.item_id is not None or caller.conversation.responding
            if commits := commits and events:
                await caller.connection.send({"type": "input_audio_buffer.commit"})
                await caller.until(lambda: bool(caller.conversation.commits or caller.conversation.errors), 5)
                commits = caller.conversation.commits > 0
        if self._own:
            described = identity.of_settings(self._settings)
        else:
            described = await identity.of_server(self._url, self._key, caller.session)
        self.system = described.model_copy(update={"events": events, "commits": commits})
        return self.system

    @contextlib.asynccontextmanager
    async def call(self, session: dict[str, Any], conditions: Conditions = IDEAL) -> AsyncIterator[Caller]:
        line = contextlib.AsyncExitStack()
        try:
            caller = await self._place(line, session, conditions)
        except CallError as error:
            raise Unreachable(str(error)) from error
        self._open_calls += 1
        try:
            async with line:
                yield caller
        finally:
            self._open_calls -= 1

    def transcribe(self, audio: Audio) -> str:
        """For a reply that came with no text. It blocks."""
        return self._listener.hear(audio, self._settings.language).text

    @functools.cached_property
    def _listener(self) -> Listener:
        return Listener(DEFAULT_LISTENER, self._settings.machine.cache)

    async def _place(self, line: contextlib.AsyncExitStack, session: dict[str, Any], conditions: Conditions) -> Caller:
        """Waits its turn for a full server. Time for which this run's own calls fill it does not count."""

        async def attempt() -> Caller:
            serving_us = self._open_calls
            try:
                async with contextlib.AsyncExitStack() as opening:
                    connection = await opening.enter_async_context(dial(self._url, self._key))
                    caller = await opening.enter_async_context(calling(connection, session, conditions))
                    line.push_async_exit(opening.pop_all())
                    return caller
            except CallError as error:
                if serving_us or self._open_calls:  # so it is alive, though perhaps too slow to say that it is full
                    raise Busy(str(error)) from error
                raise

        if not self._queue.locked():
            with contextlib.suppress(Busy):
                return await attempt()
        async with self._queue:
            tries = itertools.count(1)
            while True:
                try:
                    return await attempt()
                except Busy as error:
                    if not self._open_calls and next(tries) * _RETRY_S > FULL_FOR_S:
                        raise CallError(f"{error}, and still so after {FULL_FOR_S} s") from error
                await asyncio.sleep(_RETRY_S)
