"""Every figure of a report. The fields are those of the JSON, and None is what the source cannot tell."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from antiphon.metrics import latency
from antiphon.metrics.quality import Quality
from antiphon.metrics.report import people
from antiphon.metrics.sources.recording import Recording, Source
from antiphon.metrics.turn_taking import KINDS, Event, Kind, turn_taking
from antiphon.timeline import Contest, Said


@dataclass(frozen=True)
class Share:
    count: int
    seconds: float
    per_minute: float | None
    percent: float | None


@dataclass(frozen=True)
class Speaker:
    seconds: float  # in IPUs
    words: int | None
    words_per_minute: float | None  # of those seconds
    backchannels: int | None
    backchannel_words_per_minute: float | None  # of the span


@dataclass(frozen=True)
class Spread:
    count: int
    median: float | None
    p95: float | None


@dataclass(frozen=True)
class Interruptions:
    interruptions: int
    false_interruptions: int
    resumed: int
    cut_ins: int
    time_to_stop: Spread


@dataclass(frozen=True)
class Reply:
    at: float  # when the user stopped
    gap: float
    parts: dict[str, float] | None = None
    hidden: dict[str, float] | None = None


@dataclass(frozen=True)
class Report:
    name: str
    source: Source
    span: float  # from the first onset to the last end
    turn_taking: dict[Kind, Share]
    speakers: dict[str, Speaker]
    interruptions: Interruptions | None
    reply_gap: Spread | None
    replies: list[Reply] | None
    quality: Quality | None
    notes: tuple[str, ...]
    events: list[Event]


def measure(recording: Recording, quality: Quality | None = None) -> Report:
    events = turn_taking(recording.spans)
    span = max(event.end for event in events) - events[0].start if events else 0.0
    replies = _replies(recording, events)
    return Report(
        recording.name,
        recording.source,
        span,
        {kind: _share([event for event in events if event.kind == kind], span) for kind in KINDS},
        {name: _speaker(name, recording, events, span) for name in recording.speakers},
        None if recording.contests is None else _interruptions(recording.contests),
        None if replies is None else _spread([reply.gap for reply in replies]),
        replies,
        quality,
        recording.notes,
        events,
    )


def as_json(report: Report) -> str:
    switchboard = {kind: {"per_minute": people.PER_MINUTE[kind], "percent": people.PERCENT[kind]} for kind in KINDS}
    fields = asdict(report) | {"switchboard": switchboard | {"words_per_minute": people.WORDS_PER_MINUTE}}
    return json.dumps(_rounded(fields))


def _rounded(value: Any) -> Any:
    match value:
        case dict():
            return {name: _rounded(part) for name, part in value.items()}
        case list():
            return list(map(_rounded, value))
        case float():
            return round(value, 6) if np.isfinite(value) else None
    return value


def _per_minute(count: int | None, seconds: float) -> float | None:
    return 60 * count / seconds if count is not None and seconds else None


def _share(events: Sequence[Event], span: float) -> Share:
    seconds = sum((event.seconds for event in events), 0.0)
    return Share(len(events), seconds, _per_minute(len(events), span), 100 * seconds / span if span else None)


def _spread(seconds: Sequence[float]) -> Spread:
    median, p95 = np.percentile(seconds, [50, 95]).tolist() if seconds else (None, None)
    return Spread(len(seconds), median, p95)


def _words(turns: Sequence[Said]) -> int:
    return sum(turn.words for turn in turns)


def _speaker(name: str, recording: Recording, events: Sequence[Event], span: float) -> Speaker:
    seconds = sum((event.seconds for event in events if event.kind == "ipu" and event.speaker == name), 0.0)
    turns = [turn for turn in recording.turns or () if turn.side == name]
    words = _words(turns) or None  # a voice with no words was not transcribed
    if recording.source != "call":
        return Speaker(seconds, words, _per_minute(words, seconds), None, None)
    backchannels = [turn for turn in turns if turn.backchannel]
    rate = _per_minute(_words(backchannels), span)
    return Speaker(seconds, words, _per_minute(words, seconds), len(backchannels), rate)


def _interruptions(contests: Sequence[Contest]) -> Interruptions:
    count = Counter(contest.outcome for contest in contests)
    stops = [max(0.0, contest.silent_at - contest.start) for contest in contests if contest.silent_at is not None]
    false_ones = count["resumed"] + count["outlasted"]
    return Interruptions(count["interrupted"], false_ones, count["resumed"], count["cut_in"], _spread(stops))


def _replies(recording: Recording, events: Sequence[Event]) -> list[Reply] | None:
    if recording.stages is not None:
        return [Reply(turn.at, turn.gap, turn.parts, turn.hidden) for turn in map(latency.split, recording.stages)]
    if recording.source == "rttm":  # nobody in it is known to be the agent
        return None
    return [Reply(event.start, event.seconds) for event in events if event.kind == "gap" and event.speaker == "agent"]
