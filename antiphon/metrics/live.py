"""Counts a call's timeline into a server's series as it is written, keeping only what may still change."""

from antiphon.metrics.latency import Latency, split
from antiphon.metrics.prometheus import ENGINES_SERVING, Series
from antiphon.metrics.settling import Settling
from antiphon.metrics.turn_taking import Event
from antiphon.timeline import Contest, Ended, Entry, Said, Stages, Tick, Underrun, Voice, Work


class LiveCall:
    """A reader of one call's timeline. The call counts as live until its last tick."""

    def __init__(self, series: Series) -> None:
        self._series = series
        self._voices = Settling()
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
