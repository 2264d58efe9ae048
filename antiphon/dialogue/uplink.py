"""Keeps a call linked to its end-to-end model, and links it again when the model fails or hangs."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable

from antiphon.audio import Audio
from antiphon.dialogue.speaking.reply import ENGINE_DEADLINE_S
from antiphon.engines.e2e import DuplexModel, Happening, Link
from antiphon.engines.llm import ToolCall, Usage
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError, describe

log = logging.getLogger(__name__)

RETRY_S = 1.0
BACKLOG = 250  # chunks of audio and requests kept for a link that is yet to come; the oldest are dropped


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
        self._task = asyncio.create_task(self._keep(model))

    def send(self, act: Callable[[Link], None]) -> None:
        if self.link:
            act(self.link)
        else:
            self._backlog.append(act)

    def expect_reply(self) -> None:
        self._expecting = True
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time() + ENGINE_DEADLINE_S)

    def expect_nothing(self) -> None:
        self._expecting = False
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(None)

    def close(self) -> None:
        self.link = None
        self._task.cancel()

    async def _keep(self, model: DuplexModel) -> None:
        reported = False  # an outage is reported once, and then only to those who ask for a reply
        while True:
            try:
                async with model.connect() as link:
                    reported = False
                    await self._follow(link)
                raise EngineError("the model closed the connection")
            except Exception as error:
                if not reported or self._expecting:
                    log.warning("The end-to-end model was lost: %s", describe(error))
                    reported, self._expecting = True, False
                    self._backlog.clear()
                    self._on_loss(describe(error))
            await asyncio.sleep(RETRY_S)

    async def _follow(self, link: Link) -> None:
        try:
            async with asyncio.timeout(ENGINE_DEADLINE_S if self._expecting else None) as self._deadline:
                self.link = link
                self._brief(link)
                while self._backlog:
                    self._backlog.popleft()(link)
                async for happening in link.happenings():
                    self._on_happening(happening)
        finally:
            self.link = self._deadline = None


class Feed:
    """The parts of one reply as they arrive, in the shape of a generation."""

    usage = Usage()

    def __init__(self) -> None:
        self._parts: asyncio.Queue[str | ToolCall | Audio | EngineError | None] = asyncio.Queue()
        self._closed = False

    def put(self, part: str | ToolCall | Audio | EngineError | None) -> None:
        if not self._closed:
            self._parts.put_nowait(part)

    def end(self, error: str | None) -> None:
        self.put(EngineError(error) if error else None)

    async def next(self, urgency: Urgency) -> str | ToolCall | Audio | None:
        if isinstance(part := await self._parts.get(), EngineError):
            raise part
        return part

    def close(self) -> None:
        self._closed = True
