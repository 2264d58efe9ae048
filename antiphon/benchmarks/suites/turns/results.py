"""`turns.json`: each scenario's summary, and a result for each clip."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from antiphon.benchmarks.report.content import STARTER
from antiphon.benchmarks.runs import Outcome, Result, Run, write_text
from antiphon.benchmarks.suites.turns.scenarios import BY_NAME
from antiphon.errors import InputError

FILE = "turns.json"


class _Scenario(BaseModel):
    client_lag_ms: int = 0
    items: list[Result] = []


class _Stored(BaseModel):
    format_version: Literal[1]
    data: str
    scenarios: dict[str, _Scenario]
    failed: dict[str, str] = {}  # why, by item


def of_clips(outcomes: list[Outcome]) -> list[Result]:
    return [result for outcome in outcomes for result in outcome.result["clips"]]


def summary(name: str, results: list[Result]) -> Result:
    return {"clips": len(results), **BY_NAME[name].summarise(results)}


def write(run: Run) -> None:
    if run.plan is None:
        return
    scenarios: Result = {name: {"run": False} for name in run.plan.not_run}
    for name, outcomes in run.groups.items():
        results, lag_ms = of_clips(outcomes), max(outcome.lag_ms for outcome in outcomes)
        scenarios[name] = {"run": True, "summary": summary(name, results), "client_lag_ms": lag_ms, "items": results}
    stored = {"format_version": 1, "data": run.plan.data or STARTER, "scenarios": scenarios, "failed": run.failed}
    write_text(run.folder / FILE, json.dumps(stored, indent=2) + "\n")


def read(path: Path) -> Run | None:
    """`path` is the file, under any name, or its folder."""
    file = path / FILE if path.is_dir() else path
    if not file.is_file():
        return None
    try:
        stored = _Stored.model_validate_json(file.read_bytes())
        played = {name: scenario for name, scenario in stored.scenarios.items() if scenario.items}
        for name, scenario in played.items():
            summary(name, scenario.items)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except (ValidationError, KeyError, TypeError) as error:
        raise InputError(f"{file}: not a {FILE} of format 1") from error
    outcomes = [
        Outcome(id=f"{name} {number}", group=name, result={"clips": [result]}, lag_ms=scenario.client_lag_ms)
        for name, scenario in played.items()
        for number, result in enumerate(scenario.items, 1)
    ]
    outcomes += [Outcome(id=item, error=why) for item, why in stored.failed.items()]
    return Run(file.parent, outcomes, starter=stored.data == STARTER)
