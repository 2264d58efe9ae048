"""All that a report says. A starter set is named here, and loses its published figures, for every way of showing it."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from antiphon.benchmarks.judges import Accuracy, Tally
from antiphon.benchmarks.runs import Plan
from antiphon.benchmarks.scores import Scores

FORMAT_VERSION = 1
STARTER = "synthetic starter set"
_NOT_THE_BENCHMARK = f"This is the {STARTER}, and not the benchmark's data, so no published figure applies."


@dataclass(frozen=True)
class Judged:
    name: str
    tally: Tally
    accuracy: Accuracy


@dataclass(frozen=True)
class Section:
    """One run, or what the suite says of several together."""

    name: str
    scores: Scores
    starter: bool
    plan: Plan | None = None
    finished: int | None = None
    failed: Mapping[str, str] = field(default_factory=dict)  # by item
    warnings: Sequence[str] = ()
    judges: Sequence[Judged] = ()

    @property
    def data(self) -> str | None:
        return STARTER if self.starter else self.plan.data if self.plan else None


class Report:
    def __init__(
        self,
        suite: str,
        runs: Sequence[Section],
        joint: Section | None = None,
        scoring: Mapping[str, Any] | None = None,
    ) -> None:
        starter = any(run.starter for run in runs)
        self.suite, self.scoring = suite, scoring or {}
        self.runs = [_without_published(run) if starter else run for run in runs]
        self.joint = _without_published(joint) if joint and starter else joint
        self.warnings = [self.named(run, _NOT_THE_BENCHMARK) for run in runs if run.starter]
        if len({run.plan.items_digest for run in runs if run.plan}) > 1 or len({run.starter for run in runs}) > 1:
            self.warnings.append("These runs did not play the same items.")
        self.warnings += [self.named(run, warning) for run in runs for warning in run.warnings]
        self.warnings += [self.named(each, warning) for each in self.sections for warning in _lost_verdicts(each)]

    @property
    def sections(self) -> list[Section]:
        return [*self.runs, *([self.joint] if self.joint else [])]

    def named(self, section: Section, text: str) -> str:
        return f"{section.name}: {text}" if len(self.runs) > 1 else text


def as_json(report: Report) -> str:
    fields = {"format_version": FORMAT_VERSION, "suite": report.suite, "scoring": report.scoring}
    runs, joint = list(map(_fields, report.runs)), report.joint and _fields(report.joint)
    return json.dumps(_plain(fields | {"warnings": report.warnings, "runs": runs, "together": joint}), indent=2)


def _fields(section: Section) -> dict[str, Any]:
    fields: dict[str, Any] = asdict(replace(section, plan=None))
    scores: dict[str, Any] = fields.pop("scores")
    return fields | {"data": section.data, "plan": section.plan and section.plan.model_dump(mode="json")} | scores


def _plain(value: Any) -> Any:
    match value:
        case Mapping():
            return {str(name): _plain(part) for name, part in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case float():
            return float(f"{value:.8g}") if math.isfinite(value) else None
        case str() | int() | None:
            return value
    return _plain(value.item()) if hasattr(value, "item") else str(value)  # NumPy's numbers, and paths


def _lost_verdicts(section: Section) -> Iterator[str]:
    for judge in section.judges:
        tally = judge.tally
        if lost := tally.failed + tally.unparsable:
            causes = f"{tally.failed} failed, {tally.unparsable} unparsable"
            yield f"The judge {judge.name} gave no verdict on {lost} of {tally.asked} questions ({causes})."


def _without_published(section: Section) -> Section:
    tables = [
        replace(table, source="", figures=[replace(figure, published={}) for figure in table.figures])
        for table in section.scores.tables
    ]
    return replace(section, scores=replace(section.scores, tables=tables))
