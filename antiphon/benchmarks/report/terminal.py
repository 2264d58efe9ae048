"""A report as plain text."""

from collections.abc import Iterator

from antiphon.benchmarks.report import layout
from antiphon.benchmarks.report.content import Report, Section
from antiphon.printable import printable

_FAILURES_SHOWN = 10


def as_text(report: Report) -> str:
    blocks = [
        *(_heading(report, run) for run in report.runs),
        *map(_table, layout.grids(report)),
        *(_remarks(report, section) for section in report.sections),
        (printable(f"warning: {warning}") for warning in report.warnings),
    ]
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def _heading(report: Report, run: Section) -> Iterator[str]:
    yield printable(f"{report.suite}: {run.name}")
    for name, text in layout.about(report, run).items():
        yield f"  {name:<9}{printable(text)}"


def _table(grid: layout.Grid) -> Iterator[str]:
    names = grid.runs if len(grid.runs) > 1 else ["value"]
    head = [grid.title, *(cell for name in names for cell in (name, "95% interval", "n")), *grid.systems]
    rows = [list(map(printable, head))]
    for name, row in grid.rows.items():
        ours = (cell for figure in row for cell in layout.cells(figure))
        theirs = (layout.published(layout.first(row), system) for system in grid.systems)
        rows.append([f"  {printable(name)}", *ours, *theirs])
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, others)]).rstrip()
    yield from (f"  {printable(note)}" for note in grid.notes)


def _remarks(report: Report, section: Section) -> Iterator[str]:
    failed = list(section.failed.items())
    remarks = [
        *section.scores.notes,
        *(f"not run: {what}: {why}" for what, why in section.scores.not_run.items()),
        *(f"failed: {item}: {why}" for item, why in failed[:_FAILURES_SHOWN]),
        *([f"failed: {len(failed) - _FAILURES_SHOWN} more"] if len(failed) > _FAILURES_SHOWN else []),
    ]
    return (printable(report.named(section, remark)) for remark in remarks)
