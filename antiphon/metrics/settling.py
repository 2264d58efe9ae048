"""Turn-taking events from a timeline that is still being written."""

import math

from antiphon.metrics.turn_taking import IPU_SILENCE_S, Event, Span, turn_taking, voice_spans
from antiphon.timeline import LATENESS_S, Side, Tick, Voice

_MARGIN_S = 0.01  # keeps a time that lies right on a limit from being rounded across it


class Settling:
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
