"""A reply in the making. This plain kind is only written; `voiced` and `captioned` make the ones that sound."""

import asyncio
import logging

from antiphon.audio import Audio, Resampler
from antiphon.dialogue.failures import for_the_client
from antiphon.dialogue.options import ReplyOptions
from antiphon.dialogue.speaking.track import Track
from antiphon.engines.llm import Generation, ToolCall, Usage
from antiphon.engines.worker import Urgency

log = logging.getLogger(__name__)

LOW_WATER_S = 0.12  # with this little audio left, speak what there is
MAKING_S = 0.1  # more audio is asked for this long before it runs out
UNCONFIRMED_S = 0.05  # a reply that may not be wanted gives way, by this much, to those that are
ENGINE_DEADLINE_S = 20.0


class Script:
    """A reply whose text is already known."""

    usage = Usage()

    def __init__(self, text: str) -> None:
        self._parts = iter([text])

    async def next(self, urgency: Urgency) -> str | None:
        return next(self._parts, None)

    def close(self) -> None:
        pass


class Reply:
    """Starts work at once. It touches nothing but its own track, so one that is not wanted leaves no trace."""

    def __init__(self, source: Generation, options: ReplyOptions) -> None:
        self.source, self.options, self.track = source, options, Track(options.codec.rate)
        self.error: str | None = None
        self.speculative = False
        self.milestones: dict[str, float] = {}
        self._seconds = 0.0  # of its audio so far
        self._resampler: Resampler | None = None
        self._task = asyncio.create_task(self._run())

    def cancel(self) -> None:
        self._task.cancel()
        self._finish()

    async def _run(self) -> None:
        try:
            await self._make()
            if self._resampler:
                self.track.add_audio(self._resampler.push(Audio.silence(0, self._resampler.source_rate), last=True))
        except Exception as error:
            self.error = for_the_client(error)
            log.warning("A reply failed: %s", self.error)
        self._finish()

    def _finish(self) -> None:
        if not self.track.finished:
            self.track.finish()
            self.source.close()

    async def _make(self) -> None:
        while (part := await self._next_part()) is not None:
            if isinstance(part, ToolCall):
                self.track.add_call(part)
            elif isinstance(part, str) and part:
                self.track.add_word(part, 0)

    async def _next_part(self) -> str | ToolCall | Audio | None:
        async with asyncio.timeout(ENGINE_DEADLINE_S):
            part = await self.source.next(self._urgency())
        if part:
            self._reached("first_token")
        return part

    def _add_audio(self, audio: Audio) -> None:
        if not audio.seconds:
            return
        self._reached("first_audio")
        self._resampler = self._resampler or Resampler(audio.rate, self.track.rate)
        self.track.add_audio(self._resampler.push(audio))
        self._seconds += audio.seconds

    def _reached(self, milestone: str) -> None:
        self.milestones.setdefault(milestone, asyncio.get_running_loop().time())

    def _urgency(self) -> Urgency:
        if self.options.out_of_band or (not self.options.spoken and self.milestones):
            return Urgency.SOON
        if not self._seconds:
            return Urgency(UNCONFIRMED_S * self.speculative)
        # Audio that is sent unpaced waits at the client, not in the track.
        unplayed = self.milestones["first_audio"] + self._seconds - asyncio.get_running_loop().time()
        return Urgency(max(self.track.seconds_ready, unplayed) - MAKING_S * (not self.speculative))
