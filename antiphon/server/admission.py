"""Lets a call in, whatever its transport: finds it room and engines, and settles its terms."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field

from pydantic import ValidationError

from antiphon.dialogue.options import Options, ReplyOptions, TurnOptions
from antiphon.dialogue.program import Program
from antiphon.engines.pool import Pool
from antiphon.errors import ModelError
from antiphon.metrics.prometheus import Series
from antiphon.server.access import Refusal, is_loopback
from antiphon.server.observers import Observers, says_yes
from antiphon.server.realtime import Terms
from antiphon.server.realtime.announcer import Json
from antiphon.server.realtime.refusal import explain
from antiphon.server.realtime.session import Session
from antiphon.settings import Settings

LOOPBACK_LEAD_MS, REMOTE_LEAD_MS = 80, 220
LAG_SAMPLE_S = 0.1


@dataclass(frozen=True)
class Applicant:
    address: str | None
    details: Mapping[str, str] = field(default_factory=dict)  # such as the query of its URL


class Admission:
    def __init__(self, settings: Settings, series: Series) -> None:
        self.pool: Pool | None = None  # set once the engines are warm
        self.program = Program()
        self.calls = 0
        self._settings, self._series = settings, series
        self._lag_timer: asyncio.TimerHandle | None = None

    def ready_pool(self) -> Pool:
        if self.pool is None:
            raise Refusal(503, "not_ready", "The engines are still loading.")
        return self.pool

    @contextlib.asynccontextmanager
    async def admit(self, applicant: Applicant) -> AsyncIterator[Terms]:
        """Holds the call's place. Raises `Refusal`."""
        pool = self.ready_pool()
        if self.calls >= self._settings.max_calls:
            raise Refusal(503, "server_full", f"The server is at its limit of {self._settings.max_calls} calls.")
        self.calls += 1
        if self._lag_timer is None:
            self._sample_lag()
        try:
            yield await self._terms(pool, applicant)
        finally:
            self.calls -= 1

    async def _terms(self, pool: Pool, applicant: Applicant) -> Terms:
        details, defaults = applicant.details, self._options(local=is_loopback(applicant.address))
        asked: Json = {"model": details.get("model") or None}
        if details.get("intent") == "transcription":
            asked["type"] = "transcription"
        try:
            session = Session.initial(defaults).updated(asked)
            lease = await pool.lease(pool.menu.order(session.wishes(defaults)))
        except ValidationError as error:
            raise Refusal(400, "invalid_value", str(explain(error, None))) from None
        except ModelError as error:
            raise Refusal(503, "engine_failed", str(error)) from None
        observers = Observers(self._settings, self._series, lease.order.names, consent=says_yes(details, "consent"))
        return Terms(
            defaults,
            session,
            pool,
            lease,
            observers.write,
            observers.tape,
            self._series.bad_request,
            own_events=says_yes(details, "metrics"),
            program=self.program,
            call_id=observers.call_id,
            details=details,
        )

    def _options(self, *, local: bool) -> Options:
        settings = self._settings
        return Options(
            turns=TurnOptions(eagerness=settings.eagerness, check_in_after_s=settings.check_in_after_s),
            reply=ReplyOptions(settings.instructions),
            lead_s=(settings.lead_ms or (LOOPBACK_LEAD_MS if local else REMOTE_LEAD_MS)) / 1000,
            greeting=settings.greeting,
            check_in=settings.check_in,
            backchannels=settings.backchannels,
            language=settings.language,
        )

    def _sample_lag(self) -> None:
        """Only while there are calls, so that an idle server sleeps."""
        loop = asyncio.get_running_loop()
        if self._lag_timer:
            self._series.loop_lag(max(0.0, loop.time() - self._lag_timer.when()))
        self._lag_timer = loop.call_later(LAG_SAMPLE_S, self._sample_lag) if self.calls else None
