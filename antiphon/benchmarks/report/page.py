"""A report as one HTML page that needs no other file."""

import base64
import io
import math
from collections.abc import Callable
from itertools import islice

import jinja2
import soundfile

from antiphon.audio.hops import RATE
from antiphon.benchmarks.report import layout
from antiphon.benchmarks.report.content import Report
from antiphon.benchmarks.scores import Example
from antiphon.errors import InputError
from antiphon.metrics.sources.tracks import Tracks

WORST_SHOWN = 10
_BLOCKS_HEARD = 4  # of each recording: a little over two minutes


def as_html(report: Report) -> str:
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(__package__), jinja2.PackageLoader("antiphon.metrics.report")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"layout": layout, "scale": _scale, "sound": _sound, "worst_shown": WORST_SHOWN}
    return templates.get_template("bench.html").render(report=report)


def _scale(grid: layout.Grid, unit: str) -> Callable[[float], str] | None:
    """Where a value lies across a plot. None if the plot would have no interval and nothing to compare."""
    figures = [figure for row in grid.rows.values() for figure in row if figure and figure.unit == unit]
    if len(grid.runs) == 1 and not any(figure.published or figure.estimate.low is not None for figure in figures):
        return None
    marks = (x for f in figures for x in (f.estimate.value, f.estimate.low, f.estimate.high, *f.published.values()))
    values = [*(figure.origin for figure in figures), *(x for x in marks if x is not None and math.isfinite(x))]
    values += [100] if unit == "%" else []
    least, width = min(values), max(values) - min(values) or 1
    return lambda value: f"{3 + 94 * (value - least) / width:.2f}%"


def _sound(example: Example) -> tuple[str, str]:
    """MP3 in base64, or else why there is none."""
    if not example.audio:
        return "", ""
    encoded = io.BytesIO()
    try:
        with soundfile.SoundFile(
            encoded, "w", RATE, 2, format="MP3", bitrate_mode="CONSTANT", compression_level=0.75
        ) as file:
            for block in islice(Tracks(tuple(example.audio)).blocks(), _BLOCKS_HEARD):
                file.write(block)
    except InputError as error:
        return "", f"The audio is left out: {error}."
    return base64.b64encode(encoded.getvalue()).decode(), ""
