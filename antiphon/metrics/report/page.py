"""Reports as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Sequence

import jinja2

from antiphon.errors import InputError
from antiphon.metrics import latency
from antiphon.metrics.report import people, tables
from antiphon.metrics.report.figures import Report
from antiphon.metrics.sources import Recording

AUDIO_MINUTES = 30  # on one page; about 15 MB


def as_html(reports: Sequence[tuple[Recording, Report]]) -> str:
    sections, room_s = [], AUDIO_MINUTES * 60.0
    for recording, report in reports:
        audio, no_audio = _audio(recording, room_s)
        room_s -= recording.seconds if audio else 0
        sections.append({"recording": recording, "report": report, "audio": audio, "no_audio": no_audio})
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"people": people, "latency": latency, "text": tables}
    return templates.get_template("page.html").render(sections=sections)


def _audio(recording: Recording, room_s: float) -> tuple[str, str]:
    """MP3 in base64, which every browser plays, or else why there is none."""
    if recording.tracks is None:
        return "", ""
    if recording.seconds > room_s:
        return "", f"The audio is left out: a page holds up to {AUDIO_MINUTES} minutes."
    encoded = io.BytesIO()
    try:
        # At a constant rate a browser can seek exactly.
        recording.tracks.write(encoded, format="MP3", bitrate_mode="CONSTANT", compression_level=0.75)
    except InputError as error:
        return "", f"The audio is left out: {error}."
    return base64.b64encode(encoded.getvalue()).decode(), ""
