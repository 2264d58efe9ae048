"""The `analyze` command, and the report with which `replay` ends."""

import logging
import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from antiphon import settings as configuration
from antiphon.errors import InputError
from antiphon.languages import ENGLISH
from antiphon.metrics import quality, sources
from antiphon.metrics.report import Report, as_html, as_json, as_text, measure
from antiphon.metrics.sources import Recording
from antiphon.metrics.sources.lines import numbered_lines
from antiphon.metrics.sources.recording import SIDES
from antiphon.metrics.turn_taking import turn_taking
from antiphon.printable import printable

log = logging.getLogger(__name__)

SETTINGS = ("language", "cache_dir")


def analyze(options: Namespace) -> None:
    readers = sources.find(options.paths, options.offset)
    wanted = _quality_options(options)
    language = _settings(options).language if wanted else ENGLISH
    reference = _reference(options.reference, len(readers))
    check_page(options.html)
    reports, failures = [], 0
    for read in readers:
        try:
            for recording in read():
                report = measure(recording, _assess(recording, reference, wanted, language) if wanted else None)
                _show(as_json(report) if options.json else as_text(report) + "\n")
                if options.html:
                    reports.append((recording, report))
        except InputError as error:
            if len(readers) == 1:
                raise
            failures += 1
            log.error("antiphon: %s", printable(str(error)))
    if reports:
        write_page(options.html, reports)
    if failures:
        raise InputError(f"{failures} of {len(readers)} files could not be analysed")


def check_page(path: Path | None) -> None:
    """Fail before the work does. `--html call.flac`, with the page's name forgotten, must not cost a recording."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html {path}: the name of the page must end in .html")
    if path and not path.parent.is_dir():
        raise InputError(f"--html {path}: there is no folder {path.parent}")


def write_page(path: Path, reports: Sequence[tuple[Recording, Report]]) -> None:
    try:
        path.write_text(as_html(reports), encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    log.info("report: %s", path)


def _show(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:  # `head` has seen enough, but the page may still be wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _quality_options(options: Namespace) -> quality.QualityOptions | None:
    models = options.utmos, options.ssqa, options.dialogue_model
    if not (options.quality or options.reference or options.judge or any(models)):
        return None
    return quality.QualityOptions(tuple(options.judge), *models, _settings(options).machine.cache)


def _settings(options: Namespace) -> configuration.Settings:
    return configuration.load({name: getattr(options, name) for name in SETTINGS if name in options}, options.config)


def _reference(path: Path | None, recordings: int) -> str | None:
    if path and recordings > 1:
        raise InputError("--reference holds the words of one recording, but several were given")
    return " ".join(line.strip() for _, line in numbered_lines(path)) if path else None


def _assess(
    recording: Recording, reference: str | None, options: quality.QualityOptions, language: str
) -> quality.Quality:
    """`language` is for a recording with no timeline to tell it."""
    if recording.tracks is None:
        return quality.Quality({}, {"all": "there is no audio"})
    if recording.turns is None:
        units = [event for event in turn_taking(recording.spans) if event.kind == "ipu"]
        turns = [quality.Turn(side, u.start, u.end, "", language) for u in units for side in SIDES if side == u.speaker]
    else:
        # The agent's backchannels are no replies, but a reference holds the user's.
        scored = [turn for turn in recording.turns if turn.side == "user" or not turn.backchannel]
        turns = [quality.Turn(turn.side, turn.start, turn.end, turn.text, turn.language) for turn in scored]
    with tempfile.TemporaryDirectory() as folder:
        stereo = recording.tracks.files[0]
        if len(recording.tracks.files) > 1:
            stereo = Path(folder, "both.flac")
            recording.tracks.write(stereo)
        return quality.assess(stereo, turns, reference=reference, options=options)
