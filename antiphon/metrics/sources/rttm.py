"""NIST's Rich Transcription Time Marked files: who spoke when."""

import contextlib
from collections import defaultdict
from pathlib import Path

from antiphon.errors import InputError
from antiphon.metrics.sources.lines import MAX_SECONDS, numbered_lines
from antiphon.metrics.sources.recording import Recording
from antiphon.metrics.turn_taking import Span

_OTHER_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}


def read_rttm(path: Path) -> list[Recording]:
    spans = defaultdict(list)
    for place, line in numbered_lines(path):
        fields = line.split()
        kind = fields[0].upper()
        if kind in _OTHER_TYPES or kind.startswith((";", "#")):
            continue
        if kind != "SPEAKER":
            raise InputError(f"{place}: expected SPEAKER and then fields apart by spaces, found {fields[0][:40]!r}")
        if not 8 <= len(fields) <= 10:  # the last two carry nothing, and some tools leave them out
            raise InputError(f"{place}: expected 10 fields, found {len(fields)}")
        if fields[7].upper() == "<NA>":
            raise InputError(f"{place}: the speaker's name, in field 8, is missing")
        onset, duration = _seconds(fields[3], f"{place}: the onset"), _seconds(fields[4], f"{place}: the duration")
        spans[fields[1]].append(Span(onset, onset + duration, fields[7]))
    if not spans:
        raise InputError(f"{path}: there is no SPEAKER line")
    return [_recording(name, sorted(own)) for name, own in spans.items()]


def _seconds(field: str, what: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(field) < MAX_SECONDS:
            return float(field)
    raise InputError(f"{what} must be seconds from 0 up, such as 1.25, not {field[:40]!r}")


def _recording(name: str, spans: list[Span]) -> Recording:
    speakers = tuple(dict.fromkeys(span.speaker for span in spans))
    return Recording(name, "rttm", max(span.end for span in spans), speakers, spans)
