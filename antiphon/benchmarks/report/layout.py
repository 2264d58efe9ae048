"""A report's content as rows of text, for the terminal and the page alike."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from antiphon.benchmarks.report.content import Judged, Report, Section
from antiphon.benchmarks.scores import Figure, Table, exact, scaled
from antiphon.metrics.report.tables import number


@dataclass
class Grid:
    """The tables of one title: a row for each figure, and in it a place for each run."""

    title: str
    runs: Sequence[str]
    rows: dict[str, list[Figure | None]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def systems(self) -> list[str]:
        """Those with published figures."""
        return list(dict.fromkeys(system for row in self.rows.values() for system in first(row).published))


def grids(report: Report) -> list[Grid]:
    joint = _side_by_side([report.joint]) if report.joint else []
    return joint + _side_by_side(report.runs)


def first(row: Sequence[Figure | None]) -> Figure:
    return next(figure for figure in row if figure)


def label(figure: Figure) -> str:
    return f"{figure.name} ({figure.unit})" if figure.unit else figure.name


def cells(figure: Figure | None) -> tuple[str, str, str]:
    """The value, its interval and the count."""
    if figure is None:
        return "-", "", ""
    estimate = figure.estimate
    value, low, high = (number(x, figure.digits) for x in (estimate.value, estimate.low, estimate.high))
    return value, "" if estimate.low is None else f"{low} to {high}", str(estimate.n)


def published(figure: Figure, system: str) -> str:
    return f"{figure.published[system]:g}" if system in figure.published else ""


def about(report: Report, section: Section) -> dict[str, str]:
    facts = {"Data": section.data or "outputs with no record of how they were made"}
    if section.finished is not None:
        facts["Items"] = f"{section.finished} finished, {len(section.failed)} failed"
    if plan := section.plan:
        system = plan.system
        facts["System"] = ", ".join(filter(None, [system.address, _pairs(system.engines)]))
        facts["Turns"] = "committed by the caller" if system.commits else "detected by the server"
        if not system.events:
            facts["Turns"] = "detected by the server, on a line with no events: Whisper transcribed any reply's text"
        if not system.called:
            del facts["Turns"]
        facts["Options"] = _pairs({"seed": plan.seed, "limit": plan.limit, "calls": plan.calls} | plan.options)
        facts["Run"] = f"{plan.started}, {_pairs(plan.versions)}"
    facts["Scoring"] = _pairs(dict(report.scoring))
    return {name: text for name, text in facts.items() if text}


def _pairs(values: Mapping[str, object]) -> str:
    texts = {name: "+".join(map(str, value)) if isinstance(value, list) else value for name, value in values.items()}
    return ", ".join(f"{name} {text}" for name, text in texts.items() if text not in (None, ""))


def _side_by_side(sections: Sequence[Section]) -> list[Grid]:
    by_title: dict[str, Grid] = {}
    for place, section in enumerate(sections):
        for table in (*section.scores.tables, *map(_judge_table, section.judges)):
            grid = by_title.setdefault(table.title, Grid(table.title, [each.name for each in sections]))
            for name, figure in _told_apart(table.figures):
                grid.rows.setdefault(name, [None] * len(sections))[place] = figure
            cited = table.source and any(figure.published for figure in table.figures)
            notes = (table.note, f"Published figures: {table.source}" if cited else "")
            grid.notes += [note for note in notes if note and note not in grid.notes]
    return list(by_title.values())


def _told_apart(figures: Sequence[Figure]) -> Iterator[tuple[str, Figure]]:
    seen: Counter[str] = Counter()
    for figure in figures:
        seen[name := label(figure)] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}", figure


def _judge_table(judge: Judged) -> Table:
    tally = asdict(judge.tally)
    counts = [exact(name.capitalize(), count, judge.tally.asked) for name, count in tally.items()]
    checks = {
        "Check: chose the better reply": judge.accuracy.pairwise,
        "Check: the same, over both orders": judge.accuracy.both_orders,
        "Check: rated the better reply higher": judge.accuracy.absolute,
        "Check: chose the first one shown": judge.accuracy.first_position,
    }
    figures = [Figure(name, scaled(estimate, 100), "%", 1) for name, estimate in checks.items()]
    note = "The checks are on model-written pairs with a known better reply. A coin would get 50%."
    return Table(f"Judge {judge.name}", counts + figures, note)
