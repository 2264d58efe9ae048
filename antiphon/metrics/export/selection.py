"""Which calls of a folder may be exported, and the count of what was left out."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from antiphon.errors import InputError
from antiphon.metrics import ratings
from antiphon.metrics.sources.calls import read_entries
from antiphon.printable import printable
from antiphon.timeline import Opening

log = logging.getLogger(__name__)


@dataclass
class Tally:
    calls: int = 0
    unfinished: int = 0
    replies: int = 0
    replies_without_audio: int = 0
    calls_left_out: Counter[str] = field(default_factory=Counter)  # by reason
    ratings_left_out: Counter[str] = field(default_factory=Counter)

    def unreadable(self, error: InputError) -> None:
        log.warning("%s; the call is left out", printable(str(error)))
        self.calls_left_out["unreadable"] += 1

    def lines(self) -> Iterator[str]:
        if self.calls:
            yield f"Calls: {self.calls}. Replies: {self.replies}."
        if self.unfinished:
            yield f"Calls that were still going on or were cut off, exported as far as they go: {self.unfinished}."
        if self.replies_without_audio:
            yield f"Replies without audio, only in the CSV files and the summary: {self.replies_without_audio}."
        for what, reasons in (("Calls", +self.calls_left_out), ("Ratings", +self.ratings_left_out)):
            if reasons:
                yield f"{what} left out: {', '.join(f'{count} {reason}' for reason, count in reasons.items())}."
        if not self.calls and not self.calls_left_out.total():
            yield "The folder holds no recorded calls."


def consented(folder: Path, tally: Tally) -> dict[str, Path]:
    """Each call's timeline, by the call's name. Of the other calls, only the first line is read."""
    try:
        files = [file for file in folder.iterdir() if not file.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    timelines = sorted(file for file in files if file.suffix == ".jsonl")
    others = {file.stem for file in files if file.suffix in (".flac", ratings.SUFFIX)}
    tally.calls_left_out["with no timeline to show consent"] += len(others - {file.stem for file in timelines})
    calls: dict[str, Path] = {}
    for timeline in timelines:
        try:
            opening = next(read_entries(timeline))
        except InputError as error:
            tally.unreadable(error)
            continue
        if not isinstance(opening, Opening) or opening.consent != "given":
            tally.calls_left_out["without consent"] += 1
            continue
        if opening.call in calls:
            tally.calls_left_out["copied from another"] += 1
        if opening.call not in calls or timeline.stem == opening.call:
            calls[opening.call] = timeline
    return calls
