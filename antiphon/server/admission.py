"""Lets a call in, whatever its transport: finds it room and engines, and settles its terms."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from antiphon.dialogue.options import Options, ReplyOptions, TurnOptions
from antiphon.dialogue.program import Program, Telephone
from antiphon.engines.pool import Pool
from antiphon.errors import ModelError
from antiphon.metrics.prometheus import Series
from antiphon.server.access import Refusal, is_loopback
from antiphon.server.observers import Observers, Watcher, opening_for, says_no, says_yes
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
    sessions: Sequence[Json] = ()  # changes to the session, in order
    lead_s: float | None = None  # of a transport for which the server does the playing
    number: str = ""
    telephone: Telephone | None = None


def details_of(query: Mapping[str, str], transport: str) -> dict[str, str]:
    """A query gives no `transport`, `from` or `to`, so that hooks can trust these to mean a phone call."""
    return {name: value for name, value in query.items() if name not in ("from", "to")} | {"transport": transport}


class Admission:
    def __init__(self, settings: Settings, series: Series) -> None:
        self.pool: Pool | None = None  # set once the engines are warm
        self.program = Program()
        self.calls, self.capacity = 0, settings.capacity
        self.draining = False
        self.watchers: list[Watcher] = []
        self._settings, self._series = settings, series
        self._lag_timer: asyncio.TimerHandle | None = None
        self._leaving: set[asyncio.Task[None]] = set()

    def ready_pool(self) -> Pool:
        if self.pool is None:
            raise Refusal(503, "not_ready", "The engines are still loading.")
        return self.pool

    def check_open(self) -> None:
        self.ready_pool()
        if self.draining:
            raise Refusal(503, "draining", "The server is stopping, and takes no new calls.")

    def check_room(self) -> None:
        self.check_open()
        if self.calls >= self.capacity:
            raise Refusal(503, "server_full", f"The server is at its limit of {self.capacity} calls.")

    @contextlib.asynccontextmanager
    async def admit(self, applicant: Applicant) -> AsyncIterator[Terms]:
        """Holds the call's place. Raises `Refusal`."""
        self.check_room()
        self.calls += 1
        if self._lag_timer is None:
            self._sample_lag()
        try:
            terms = await self._terms(self.ready_pool(), applicant)
            try:
                yield terms
            finally:
                terms.lease.release()
        finally:
            self.calls -= 1

    def see_out(self, winding_down: asyncio.Task[None]) -> None:
        """Takes over the tools and hooks of a call that has ended, which outlive its place and its transport."""
        self._leaving.add(winding_down)
        winding_down.add_done_callback(self._leaving.discard)

    async def seen_out(self, within_s: float) -> None:
        try:
            if self._leaving:
                await asyncio.wait(self._leaving, timeout=within_s)
        finally:
            for late in self._leaving:
                late.cancel()

    @contextlib.contextmanager
    def counting_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.count_refusal(refusal.code)
            raise

    def count_refusal(self, reason: str) -> None:
        """`reason` is one of a fixed few, never a caller's text."""
        self._series.refused(reason)

    def session_for(self, applicant: Applicant) -> Session:
        asked: Json = {"model": applicant.details.get("model") or None}
        if applicant.details.get("intent") == "transcription":
            asked["type"] = "transcription"
        try:
            session = functools.reduce(
                Session.updated, [asked, *applicant.sessions], Session.initial(self._options(applicant))
            )
        except ValidationError as error:
            raise Refusal(400, "invalid_value", str(explain(error, None))) from None
        if taken := [tool.name for tool in session.tools if tool.name in self.program.tools]:
            raise Refusal(400, "invalid_value", f"The server has a tool of its own named {taken[0]}.")
        return session

    async def _terms(self, pool: Pool, applicant: Applicant) -> Terms:
        details, defaults, session = applicant.details, self._options(applicant), self.session_for(applicant)
        try:
            lease = await pool.lease(pool.menu.order(session.wishes(defaults)))
        except ModelError as error:
            raise Refusal(503, "engine_failed", str(error)) from None
        opening = opening_for(details, lease.order.names)
        observers = Observers(self._settings, self._series, opening, self.watchers, objects=says_no(details, "consent"))
        return Terms(
            defaults,
            session,
            pool,
            lease,
            observers.write,
            observers.tape,
            self._series.bad_request,
            own_events=says_yes(details, "metrics") or says_yes(details, "timeline"),
            opening=opening if says_yes(details, "timeline") else None,
            program=self.program,
            call_id=opening.call,
            details=details,
            number=applicant.number,
            telephone=applicant.telephone,
            longest_s=self._settings.max_call_s,
            idle_s=self._settings.max_idle_s,
            has_company=lambda: self.calls > 1,
        )

    def _options(self, applicant: Applicant) -> Options:
        settings = self._settings
        lead_ms = settings.lead_ms or (LOOPBACK_LEAD_MS if is_loopback(applicant.address) else REMOTE_LEAD_MS)
        return Options(
            turns=TurnOptions(eagerness=settings.eagerness, check_in_after_s=settings.check_in_after_s),
            reply=ReplyOptions(settings.instructions),
            lead_s=applicant.lead_s or lead_ms / 1000,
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
