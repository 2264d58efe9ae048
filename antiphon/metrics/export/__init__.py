"""Consented calls and their ratings as a data set: a Hugging Face audio folder, CSV files and a summary."""

import logging
from dataclasses import replace
from pathlib import Path

from antiphon.errors import InputError
from antiphon.metrics import ratings
from antiphon.metrics.export import audio_folder, clips, destination, spreadsheet, summary
from antiphon.metrics.export.replies import Reply, replies_in
from antiphon.metrics.export.selection import Tally, consented
from antiphon.metrics.sources.calls import read_entries
from antiphon.printable import printable
from antiphon.timeline import Tick

log = logging.getLogger(__name__)


def export(recordings: Path, out: Path) -> str:
    """Returns the summary."""
    tally = Tally()
    calls = consented(recordings, tally)
    destination.check(out, recordings, calls)
    with destination.staged(out) as folder:
        replies: list[Reply] = []
        for number, (call, timeline) in enumerate(calls.items(), 1):
            try:
                # Numbered, because what a timeline calls itself need not be safe as a file name.
                replies += _export_call(call, timeline, folder / audio_folder.SPLIT, f"{number:06}", tally)
            except InputError as error:
                tally.unreadable(error)
        if not replies:
            raise InputError(f"{recordings}: nothing to export. {' '.join(tally.lines())}")
        systems = summary.by_system(replies)
        text = summary.as_text(systems, tally)
        columns, rows = audio_folder.table(replies)
        audio_folder.write(folder, columns, rows, text)
        spreadsheet.write(folder / "replies.csv", columns, map(audio_folder.seen_from_root, rows))
        spreadsheet.write(folder / "summary.csv", summary.COLUMNS, summary.rows(systems))
        destination.write_manifest(folder, recordings, {reply.call for reply in replies})
    return text


def _export_call(call: str, timeline: Path, split: Path, name: str, tally: Tally) -> list[Reply]:
    entries = list(read_entries(timeline))
    given, damaged = ratings.read(timeline.with_suffix(ratings.SUFFIX))
    replies = replies_in(entries, [rating for rating in given if rating.call == call])
    tally.ratings_left_out["damaged"] += damaged
    tally.ratings_left_out["not of a reply in that call"] += len(given) - sum(len(reply.scores) for reply in replies)
    if not replies:
        tally.calls_left_out["with no reply"] += 1
        return []
    tally.calls += 1
    tally.unfinished += not any(isinstance(entry, Tick) and entry.last for entry in entries)
    try:
        files = clips.cut(timeline.with_suffix(".flac"), [(reply.start, reply.end) for reply in replies], split / name)
    except InputError as error:
        log.warning("%s; the call is exported without audio", printable(str(error)))
        files = {}
    tally.replies += len(replies)
    tally.replies_without_audio += len(replies) - len(files)
    return [
        replace(reply, audio=f"{name}/{files[index].name}") if index in files else reply
        for index, reply in enumerate(replies)
    ]
