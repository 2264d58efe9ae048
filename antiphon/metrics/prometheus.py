"""Every series that a server exposes. Label values come from closed sets, so none holds a call's id or its words."""

import itertools
from collections.abc import Sequence
from typing import TypeVar, get_args, get_type_hints

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from antiphon.metrics.latency import PARTS, WORK
from antiphon.metrics.turn_taking import KINDS
from antiphon.timeline import Contest, Ended, Side

SIDES = get_args(Side)
ENGINES_SERVING = {"user": ("asr", "turn"), "agent": ("llm", "tts")}
ENGINES = tuple(itertools.chain(*ENGINES_SERVING.values()))
REFUSALS = ("origin_not_allowed", "host_not_allowed", "invalid_api_key", "not_ready", "draining", "server_full")

_TURN_BUCKETS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 1, 1.25, 1.5, 2, 2.5, 3, 5, 10)
_STEP_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1, 2, 3)

_Metric = TypeVar("_Metric", Counter, Histogram)


class Series:
    def __init__(self, max_calls: int, cores: int = 1) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter, histogram = self._counter, self._histogram

        self.reply_gap = histogram("reply_gap", "From the end of a turn to its reply's first sound.", _TURN_BUCKETS)
        self.reply_part = histogram("reply_part", "The parts that add up to the reply gap.", _STEP_BUCKETS, part=PARTS)
        self.hidden_work = histogram("hidden_work", "Work done before the turn was decided.", _STEP_BUCKETS, part=WORK)
        self.time_to_stop = histogram("time_to_stop", "From an interruption to the agent's silence.", _TURN_BUCKETS)

        self.events = counter("turn_taking_events", "IPUs, pauses, gaps and overlaps.", kind=KINDS, side=SIDES)
        self.event_seconds = counter("turn_taking_seconds", "Time in those events.", kind=KINDS, side=SIDES)
        self.conversation_seconds = counter("conversation_seconds", "Time from each call's first voice to its last.")
        self.words = counter("words", "Words spoken.", side=SIDES)
        self.backchannels = counter("backchannels", "Acknowledgements that took no turn.", side=SIDES)
        self.backchannel_words = counter("backchannel_words", "Words in those acknowledgements.", side=SIDES)
        self.contests = counter("contests", "Times that the user spoke over a reply.", outcome=_outcomes(Contest))
        self.responses = counter("responses", "Responses that ended.", outcome=_outcomes(Ended))

        self.calls = counter("calls", "Calls admitted.")
        self.live_calls = Gauge("antiphon_live_calls", "Calls in progress.", registry=self.registry)
        Gauge("antiphon_max_calls", "Calls that may be in progress at once.", registry=self.registry).set(max_calls)
        Gauge("antiphon_cores", "Cores that the engines may use.", registry=self.registry).set(cores)
        self.queue_wait = histogram("queue_wait", "Wait of one step for the cores.", _STEP_BUCKETS, engine=ENGINES)
        self.engine_busy = counter("engine_busy_seconds", "Time that an engine ran.", engine=ENGINES)
        self.engine_speech = counter("engine_speech_seconds", "Speech that an engine served.", engine=ENGINES)
        self._loop_lag = histogram("event_loop_lag", "How late the event loop woke, during calls.", _STEP_BUCKETS)

        self.underruns = counter("underruns", "Times that a reply ran out of audio in its middle.")
        self.underrun_seconds = counter("underrun_seconds", "Silence that underruns put into replies.")
        self._refusals = counter("refusals", "Calls turned away.", reason=REFUSALS)
        self._bad_requests = counter("bad_requests", "Client events that were answered with an error.")

    def render(self) -> tuple[bytes, str]:
        """The body of a scrape, and its content type."""
        return generate_latest(self.registry), CONTENT_TYPE_LATEST

    def refused(self, reason: str) -> None:
        self._refusals.labels(reason).inc()

    def bad_request(self) -> None:
        self._bad_requests.inc()

    def loop_lag(self, seconds: float) -> None:
        self._loop_lag.observe(max(0.0, seconds))

    def _counter(self, name: str, meaning: str, **labels: Sequence[str]) -> Counter:
        return _from_zero(Counter(f"antiphon_{name}", meaning, labels, registry=self.registry), labels)

    def _histogram(self, name: str, meaning: str, buckets: Sequence[float], **labels: Sequence[str]) -> Histogram:
        histogram = Histogram(f"antiphon_{name}_seconds", meaning, labels, registry=self.registry, buckets=buckets)
        return _from_zero(histogram, labels)


def _from_zero(metric: _Metric, labels: dict[str, Sequence[str]]) -> _Metric:
    """A rate misses the first event of a series that did not exist before it."""
    if labels:
        for values in itertools.product(*labels.values()):
            metric.labels(*values)
    return metric


def _outcomes(entry: type) -> tuple[str, ...]:
    return get_args(get_type_hints(entry)["outcome"])
