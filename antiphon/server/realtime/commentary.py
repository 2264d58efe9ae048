"""A call's timeline and its turn-taking events, sent to a client that asked for them, such as the page."""

from dataclasses import asdict

from antiphon import timeline
from antiphon.metrics.settling import Settling
from antiphon.server.realtime.announcer import Announcer


class Commentary:
    def __init__(self, opening: timeline.Opening, announcer: Announcer) -> None:
        self._announcer, self._voices = announcer, Settling()
        self(opening)

    def __call__(self, entry: timeline.Entry) -> None:
        if not isinstance(entry, timeline.Work):
            self._announcer.own("timeline", entry=asdict(entry))
        if isinstance(entry, timeline.Voice):
            self._voices.add(entry)
        elif isinstance(entry, timeline.Tick) and (settled := self._voices.settle(entry)):
            self._announcer.own("turn_taking", events=list(map(asdict, settled)))
