"""Who gets to read a call's timeline: Prometheus always, the disk and the client only when asked."""

import datetime
import functools
import secrets
from collections.abc import Callable, Mapping, Sequence

from antiphon.audio import Audio
from antiphon.audio.files import make_folder
from antiphon.errors import InputError
from antiphon.metrics.live import LiveCall
from antiphon.metrics.prometheus import Series
from antiphon.metrics.recorder import Recorder
from antiphon.settings import Settings
from antiphon.timeline import Entry, Opening, Reader, Side

Watcher = Callable[[Opening], Reader]  # told of each call as it starts, and gives a reader for its timeline


def says_yes(query: Mapping[str, str], name: str) -> bool:
    return query.get(name, "").lower() in ("true", "yes", "1")


def says_no(query: Mapping[str, str], name: str) -> bool:
    return query.get(name, "").lower() in ("false", "no", "0")


def prepare_storage(settings: Settings) -> None:
    if settings.record:
        make_folder(settings.record.expanduser())
    elif settings.record_all:
        raise InputError("--record-all needs --record DIR, to say where")


def opening_for(query: Mapping[str, str], engines: dict[str, str]) -> Opening:
    now = datetime.datetime.now(datetime.UTC)
    call = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(8)}"  # whoever knows it can rate the call
    return Opening(
        call, now.isoformat(timespec="milliseconds"), "given" if says_yes(query, "consent") else "not_given", engines
    )


class Observers:
    """They start with the first entry, so a call that never connects leaves no trace."""

    def __init__(
        self, settings: Settings, series: Series, opening: Opening, watchers: Sequence[Watcher], *, objects: bool
    ) -> None:
        """`objects`: the caller has refused consent, which counts even where all calls are recorded."""
        wanted = opening.consent == "given" or (settings.record_all and not objects)
        self._watchers = watchers
        self._series, self._opening, self._folder = series, opening, settings.record if wanted else None

    def write(self, entry: Entry) -> None:
        if self._recorder:
            self._recorder(entry)
        for read in self._readers:
            read(entry)

    def tape(self, side: Side, at: float, audio: Audio) -> None:
        if self._recorder:
            self._recorder.tape(side, at, audio)

    @functools.cached_property
    def _readers(self) -> list[Reader]:
        return [LiveCall(self._series), *(watch(self._opening) for watch in self._watchers)]

    @functools.cached_property
    def _recorder(self) -> Recorder | None:
        return Recorder(self._folder.expanduser(), self._opening) if self._folder else None
