"""Counts a call's timeline into a server's series as it is written, keeping only what may still change."""

import math

from antiphon.metrics.latency import Latency, split
from antiphon.metrics.prometheus import ENGINES_SERVING, Series
from antiphon.metrics.turn_taking import IPU_SILENCE_S, Event, Span, turn_taking, voice_spans
from antiphon.timeline import LATENESS_S, Contest, Ended, Entry, Said, Side, Stages, Tick, Underrun, Voice, Work

_MARGIN_S = 0.01  # keeps a time that lies right on a limit from being rounded across it


class LiveCall:
    """A reader of one call's timeline. The call counts as live until its last tick."""

    def __init__(self, series: Series) -> None:
        self._series = series
        self._voices = _Voices()
        self._last_turn: Said | None = None  # not yet counted: the next may replace it, and a counter cannot fall
        self._live = True
        series.calls.inc()
        series.live_calls.inc()

    def __call__(self, entry: Entry) -> None:
        series = self._series
        match entry:
            case Voice():
                self._voices.add(entry)
            case Said(side="user", backchannel=False):
                if self._last_turn and self._last_turn.item != entry.replaces:
                    self._count_words(self._last_turn)
                self._last_turn = entry
            case Said():
                self._count_words(entry)
            case Contest():
                series.contests.labels(entry.outcome).inc()
                if entry.silent_at is not None:
                    series.time_to_stop.observe(max(0.0, entry.silent_at - entry.start))
            case Stages():
                self._count_latency(split(entry))
            case Ended():
                series.responses.labels(entry.outcome).inc()
            case Underrun():
                series.underruns.inc()
                series.underrun_seconds.inc(max(0.0, entry.end - entry.start))
            case Work():
                series.queue_wait.labels(entry.engine).observe(max(0.0, entry.waited_s))
                series.engine_busy.labels(entry.engine).inc(max(0.0, entry.ran_s))
            case Tick() if self._live:
                self._count_events(self._voices.settle(entry))
                if entry.last:
                    self._hang_up()

    def _count_words(self, said: Said) -> None:
        self._series.words.labels(said.side).inc(said.words)
        if said.backchannel:
            self._series.backchannels.labels(said.side).inc()
            self._series.backchannel_words.labels(said.side).inc(said.words)

    def _count_latency(self, latency: Latency) -> None:
        self._series.reply_gap.observe(latency.gap)
        for histogram, parts in (self._series.reply_part, latency.parts), (self._series.hidden_work, latency.hidden):
            for part, seconds in parts.items():
                histogram.labels(part).observe(seconds)

    def _count_events(self, events: list[Event]) -> None:
        series = self._series
        for event in events:
            series.events.labels(event.kind, event.speaker).inc()
            series.event_seconds.labels(event.kind, event.speaker).inc(event.seconds)
            if event.kind == "ipu":
                for engine in ENGINES_SERVING[event.speaker]:
                    series.engine_speech.labels(engine).inc(event.seconds)
        # An overlap settles together with an IPU that covers it, so only rounding can make this negative.
        span = sum(-event.seconds if event.kind == "overlap" else event.seconds for event in events)
        series.conversation_seconds.inc(max(0.0, span))

    def _hang_up(self) -> None:
        self._live = False
        self._series.live_calls.dec()
        if self._last_turn:
            self._count_words(self._last_turn)


class _Voices:
    """Hands out each turn-taking event once, when no later entry can change it."""

    def __init__(self) -> None:
        self._onsets: dict[Side, Voice] = {}
        self._spans: list[Span] = []
        self._settled_until = -math.inf

    def add(self, voice: Voice) -> None:
        if voice.on:
            self._onsets.setdefault(voice.side, voice)
        elif onset := self._onsets.pop(voice.side, None):
            self._spans += voice_spans([onset], until=voice.at)

    def settle(self, tick: Tick) -> list[Event]:
        known_until = tick.at if tick.last else tick.at - LATENESS_S - _MARGIN_S
        events = turn_taking(self._spans + voice_spans(self._onsets.values(), known_until))
        units = [Span(event.start, event.end, event.speaker) for event in events if event.kind == "ipu"]
        until = math.inf if tick.last else known_until - IPU_SILENCE_S - _MARGIN_S
        # When both sides begin at once, the silence before them goes to whoever stops first, so it has to wait.
        starts = [unit.start for unit in units if unit.end >= until]
        until = min([until, *(start for start in starts if starts.count(start) > 1)])
        since, self._settled_until = self._settled_until, until

        # Of the settled IPUs only the last is kept: it decides whether the next silence is a pause or a gap.
        last_end = max((unit.end for unit in units if unit.end < until), default=-math.inf)
        self._spans = [unit for unit in units if unit.end >= last_end]
        return [event for event in events if since <= event.end < until]
