"""A report as plain text."""

from collections.abc import Iterator

from antiphon.metrics.report.figures import Report
from antiphon.metrics.report.tables import Table, latency_table, summary, tables
from antiphon.printable import printable


def as_text(report: Report) -> str:
    shown, latency = tables(report), latency_table(report)
    if latency.rows:
        shown.append(latency)
    heading = [f"{printable(report.name)}: {summary(report)}", *report.notes]
    return "\n\n".join("\n".join(lines) for lines in [heading, *map(_lines, shown)])


def _lines(table: Table) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in (table.head, *table.rows)]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, others)])
    yield from map(printable, table.note.splitlines())
