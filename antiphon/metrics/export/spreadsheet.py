"""CSV that a spreadsheet opens with its text intact."""

import csv
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from antiphon.printable import printable

# What would be run as a formula, or turned into a number or a date. Excel takes the full-width signs too.
_NOT_TAKEN_AS_TEXT = re.compile(r"[=+\-@＝＋－＠]|[^\w\s]*\d[\d\WeE]*$")


def write(path: Path, columns: Collection[str], rows: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel assumes a code page
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    # Where the list separator is a semicolon, Excel begins a new cell at each one, even between quotes.
    return ";".join(map(_as_text, printable(value).split(";")))


def _as_text(text: str) -> str:
    return f"'{text}" if _NOT_TAKEN_AS_TEXT.match(text) else text
