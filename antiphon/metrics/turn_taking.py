"""Inter-pausal units, pauses, gaps and overlaps, as dGSLM (Nguyen et al., 2023) defines them."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from antiphon.timeline import Entry, Voice

IPU_SILENCE_S = 0.2  # a speaker's silence must be longer than this to end an IPU
_ROUNDING_S = 1e-6

Kind = Literal["ipu", "pause", "gap", "overlap"]
KINDS: tuple[Kind, ...] = ("ipu", "pause", "gap", "overlap")


@dataclass(frozen=True, order=True)
class Span:
    start: float
    end: float
    speaker: str


@dataclass(frozen=True)
class Event:
    kind: Kind
    start: float
    end: float
    speaker: str  # of the IPU; who speaks after a pause or gap; who came in second to an overlap

    @property
    def seconds(self) -> float:
        return self.end - self.start


def voice_spans(entries: Iterable[Entry], until: float) -> list[Span]:
    """A voice that never fell silent lasts `until`."""
    spans: list[Span] = []
    since: dict[str, float] = {}
    for entry in entries:
        if isinstance(entry, Voice) and entry.on:
            since.setdefault(entry.side, entry.at)
        elif isinstance(entry, Voice) and entry.side in since:
            spans.append(Span(since.pop(entry.side), entry.at, entry.side))
    return spans + [Span(start, until, side) for side, start in since.items()]


def turn_taking(spans: Iterable[Span]) -> list[Event]:
    """IPU + pause + gap - overlap is the time from the first onset to the last end, for any number of speakers."""
    events: list[Event] = []
    front: Span | None = None  # the IPU that reaches furthest so far
    for unit in _units(spans):
        events.append(Event("ipu", unit.start, unit.end, unit.speaker))
        if front and unit.start > front.end + _ROUNDING_S:
            events.append(
                Event("pause" if unit.speaker == front.speaker else "gap", front.end, unit.start, unit.speaker)
            )
        elif front and unit.start < front.end - _ROUNDING_S:
            events.append(Event("overlap", unit.start, min(unit.end, front.end), unit.speaker))
        if front is None or unit.end >= front.end:
            front = unit
    return sorted(events, key=lambda event: event.start)


def _units(spans: Iterable[Span]) -> list[Span]:
    units: list[Span] = []
    spoken = sorted((span for span in spans if span.end > span.start), key=lambda span: (span.speaker, span.start))
    for speaker, own in itertools.groupby(spoken, lambda span: span.speaker):
        units.append(next(own))
        for span in own:  # noqa: B031
            if span.start - units[-1].end > IPU_SILENCE_S + _ROUNDING_S:
                units.append(span)
            else:
                units[-1] = Span(units[-1].start, max(units[-1].end, span.end), speaker)
    return sorted(units)
