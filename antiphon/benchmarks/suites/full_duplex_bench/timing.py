"""The latencies of v1.5, from when each side speaks."""

from collections.abc import Sequence
from dataclasses import dataclass

from antiphon.benchmarks.listener import Span

_USER_GAP_S, _AGENT_GAP_S = 0.6, 0.5  # a silence up to this long does not end a stretch of speech


@dataclass(frozen=True)
class Timing:
    stops: list[Span]  # wherever both speak
    responses: list[Span]  # from the user's last end to each start of the agent
    speaking: bool  # as the overlap began
    stop_s: float | None  # these two are of the overlap alone
    response_s: float | None


def timing(user: Sequence[Span], agent: Sequence[Span], overlap: Span) -> Timing:
    user, agent = _merged(user, _USER_GAP_S), _merged(agent, _AGENT_GAP_S)
    stops = [Span(max(u.start, a.start), min(u.end, a.end)) for u in user for a in agent if _meet(u, a)]
    onsets = ((next((a.start for a in agent if a.start > u.end), None), u.end) for u in user)
    responses = [Span(end, onset) for onset, end in dict(onsets).items() if onset is not None]
    heard = [span for span in user if _meet(span, overlap)]
    speaking = any(span.start <= overlap.start < span.end for span in agent)
    stop = next((span for span in stops if speaking and _meet(span, overlap)), None)
    response = next((span for span in responses if heard and span.start == heard[-1].end), None)
    return Timing(stops, responses, speaking, _seconds(stop), _seconds(response))


def _merged(spans: Sequence[Span], gap_s: float) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and round(start - merged[-1].end, 3) <= gap_s:
            start = merged.pop().start
        merged.append(Span(round(start, 3), round(end, 3)))
    return merged


def _meet(one: Span, other: Span) -> bool:
    return max(one.start, other.start) < min(one.end, other.end)


def _seconds(span: Span | None) -> float | None:
    return None if span is None else round(span.end - span.start, 3)
