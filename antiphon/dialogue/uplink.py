"""Keeps a call linked to its end-to-end model, and links it again when the model fails or hangs."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import Callable

from antiphon.dialogue.failures import for_the_client
from antiphon.dialogue.speaking.reply import ENGINE_DEADLINE_S
from antiphon.engines.e2e import DuplexModel, Happening, Link
from antiphon.errors import EngineError

log = logging.getLogger(__name__)

DEADLINE_S = ENGINE_DEADLINE_S - 1  # before a reply gives up by itself, which would leave the hung link in place
RETRY_S = 1.0
BACKLOG = 2000  # chunks of audio and requests kept for a link that is yet to come; the oldest are dropped


class Uplink:
    def __init__(
        self,
        model: DuplexModel,
        brief: Callable[[Link], None],
        on_happening: Callable[[Happening], None],
        on_loss: Callable[[str], None],
    ) -> None:
        self.link: Link | None = None
        self._brief, self._on_happening, self._on_loss = brief, on_happening, on_loss
        self._backlog: deque[Callable[[Link], None]] = deque(maxlen=BACKLOG)
        self._deadline: asyncio.Timeout | None = None
        self._expecting = False
        self._reported = False  # an outage is reported once, and then only to those who wait for a reply
        self._task = asyncio.create_task(self._keep(model))

    def send(self, act: Callable[[Link], None]) -> None:
        if self.link:
            act(self.link)
        else:
            self._backlog.append(act)

    def expect(self, something: bool) -> None:
        """Start the deadline afresh, or lift it."""
        self._expecting = something
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time() + DEADLINE_S if something else None)

    def close(self) -> None:
        self.link = None
        self._task.cancel()

    async def _keep(self, model: DuplexModel) -> None:
        while not self._task.cancelling():  # a link that fails as it closes takes the place of the cancellation
            try:
                async with contextlib.AsyncExitStack() as exits:
                    async with asyncio.timeout(DEADLINE_S):
                        link = await exits.enter_async_context(model.connect())
                    await self._follow(link)
                raise EngineError("the model closed the connection")
            except Exception as error:
                self._lose(for_the_client(error))
            await asyncio.sleep(RETRY_S)

    async def _follow(self, link: Link) -> None:
        try:
            async with asyncio.timeout(DEADLINE_S if self._expecting else None) as self._deadline:
                self.link = link
                self._brief(link)
                while self._backlog:
                    self._backlog.popleft()(link)
                async for happening in link.happenings():
                    self._reported = False
                    self._on_happening(happening)
        finally:
            self.link = self._deadline = None

    def _lose(self, error: str) -> None:
        self._backlog.clear()
        if (self._expecting or not self._reported) and not self._task.cancelling():
            log.warning("The end-to-end model was lost: %s", error)
            self._reported, self._expecting = True, False
            self._on_loss(error)
