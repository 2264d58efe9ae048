"""A manifest's text as records. Each error begins with its line."""

import csv
import io
import itertools
from collections.abc import Iterator
from typing import Any

from antiphon.errors import InputError
from antiphon.tables.cells import Columns, Record, parse_json, plain_name, shown

HEADER_WITHIN_LINES = 20
_DELIMITERS = ",;\t|"


def json_records(text: str) -> Iterator[Record]:
    for line, written in enumerate(text.split("\n"), 1):
        if written.strip():
            try:
                fields = parse_json(written)
            except InputError as error:
                raise InputError(f"line {line}: {error}; expected one JSON object a line") from error
            if not isinstance(fields, dict):
                raise InputError(f"line {line}: expected one JSON object, not {shown(fields)}")
            yield line, dict(zip(_names(list(fields), line), fields.values(), strict=True))


def csv_records(text: str, columns: Columns) -> Iterator[Record]:
    if not text.strip():
        return
    lines = io.StringIO(text)
    header_line, delimiter, header = _find_header(list(itertools.islice(lines, HEADER_WITHIN_LINES)), columns)
    names = _names(header, header_line)
    lines.seek(0)
    reader = csv.reader(itertools.islice(lines, header_line, None), **_dialect(delimiter), strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if "".join(cells).strip() and list(map(plain_name, cells)) != names:  # joined files repeat the header
                yield line, _by_name(names, cells, line, delimiter)
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        advice = "check that each quote is closed, and doubled inside a cell"
        raise InputError(f"line {line}: not CSV ({error}); {advice}") from error


def _dialect(delimiter: str) -> dict[str, Any]:
    return {"delimiter": delimiter, "skipinitialspace": True}


def _find_header(lines: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The line and the delimiter that name the most fields. What stands above is a title."""
    readings = [
        (line, delimiter, next(csv.reader([written[: csv.field_size_limit()]], **_dialect(delimiter))))
        for line, written in enumerate(lines, 1)
        for delimiter in _DELIMITERS
        if written.strip()
    ] or [(1, ",", [])]
    line, delimiter, cells = max(readings, key=lambda reading: columns.known_among(reading[2]))
    if not columns.known_among(cells):
        raise InputError(f"line {line}: expected a header with {columns.expected}, not {shown(delimiter.join(cells))}")
    if missing := [name for name in columns.required if name not in map(plain_name, cells)]:
        raise InputError(f"line {line}: the header lacks the column {missing[0]}; it has {shown(cells)}")
    return line, delimiter, cells


def _names(written: list[str], line: int) -> list[str]:
    names, seen = list(map(plain_name, written)), set()
    for name in filter(None, names):
        if name in seen:
            raise InputError(f"line {line}: {shown(name)} is named twice; rename or remove one")
        seen.add(name)
    return names


def _by_name(names: list[str], cells: list[str], line: int, delimiter: str) -> dict[str, str]:
    # A row may end early, as some programs leave out its last empty cells. One that runs over has been shifted.
    if "".join(cells[len(names) :]).strip():
        raise InputError(
            f"line {line}: {len(cells)} cells under a header of {len(names)}, the last being {shown(cells[-1])};"
            f" put quotes around a cell that holds {delimiter!r}"
        )
    return {name: cell.strip() for name, cell in zip(names, cells, strict=False) if name}
