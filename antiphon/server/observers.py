"""Who gets to read a call's timeline: Prometheus always, the disk and the client only when asked."""

import datetime
import secrets
from collections.abc import Mapping

from antiphon.audio import Audio
from antiphon.metrics.live import LiveCall
from antiphon.metrics.prometheus import Series
from antiphon.metrics.recorder import Recorder
from antiphon.settings import Settings
from antiphon.timeline import Entry, Opening, Side


def says_yes(query: Mapping[str, str], name: str) -> bool:
    return query.get(name, "").lower() in ("true", "yes", "1")


class Observers:
    def __init__(self, settings: Settings, series: Series, engines: dict[str, str], *, consent: bool) -> None:
        now = datetime.datetime.now(datetime.UTC)
        self.call_id = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
        self._live = LiveCall(series)
        self._recorder: Recorder | None = None
        if settings.record and (consent or settings.record_all):
            started = now.isoformat(timespec="milliseconds")
            opening = Opening(self.call_id, started, "given" if consent else "not_given", engines)
            self._recorder = Recorder(settings.record.expanduser(), opening)

    def write(self, entry: Entry) -> None:
        if self._recorder:
            self._recorder(entry)
        self._live(entry)

    def tape(self, side: Side, at: float, audio: Audio) -> None:
        if self._recorder:
            self._recorder.tape(side, at, audio)
