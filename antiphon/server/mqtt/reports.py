"""Publishes what happens in every call. Only `transcribe` gives any words, and nothing says who called."""

import functools
from collections.abc import Mapping
from dataclasses import asdict

from antiphon.dialogue.program import CallHandle, Turn
from antiphon.metrics.turn_figures import turn_figures
from antiphon.mqtt.link import Link
from antiphon.server.observers import says_no
from antiphon.timeline import Entry, Opening, Reader, Tick


class Reports:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._live: dict[str, float] = {}  # how long each call has lasted

    def watch(self, opening: Opening) -> Reader:
        self._live[opening.call] = 0.0
        self._publish(opening.call, "started", {"started": opening.started, "engines": opening.engines})
        return functools.partial(self._read, opening.call)

    async def transcribe(self, call: CallHandle, turn: Turn) -> None:
        if not says_no(call.details, "consent"):
            self._publish(call.id, "transcript", asdict(turn))

    def end_all(self) -> None:
        for call in list(self._live):
            self._end(call)

    def _read(self, call: str, entry: Entry) -> None:
        if figures := turn_figures(entry):
            self._publish(call, *figures)
        elif isinstance(entry, Tick) and call in self._live:
            self._live[call] = entry.at
            if entry.last:
                self._end(call)

    def _end(self, call: str) -> None:
        self._publish(call, "ended", {"duration_ms": round(self._live.pop(call) * 1000)})

    def _publish(self, call: str, kind: str, fields: Mapping[str, object]) -> None:
        self._link.publish(f"calls/{call}/{kind}", {"type": kind, "call": call, **fields})
