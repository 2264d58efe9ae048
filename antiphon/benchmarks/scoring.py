"""From folders to reports: finds each run, and has its suite score it."""

import contextlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from antiphon.benchmarks import suites
from antiphon.benchmarks.judges import Judge, check, open_judges
from antiphon.benchmarks.report import Judged, Report, Section, section_of
from antiphon.benchmarks.runs import Run, read_run
from antiphon.benchmarks.runs.journal import PLAN
from antiphon.benchmarks.suite import Suite
from antiphon.errors import InputError
from antiphon.settings import Settings

log = logging.getLogger(__name__)


def open_runs(paths: Sequence[Path], name: str | None = None) -> tuple[str, list[Run]]:
    """The runs and their suite, which their records name if `name` does not."""
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]}: there is no such folder")
    ours = [read_run(path) for path in paths]
    name = name or next((run.plan.suite for run in ours if run and run.plan), None)
    name = name or next((other for other in suites.names() if suites.named(other).find(paths[0])), None)
    runs = []
    for path, run in zip(paths, ours, strict=True):
        if run and run.plan and run.plan.suite != name:
            raise InputError(f"{path} holds a run of {run.plan.suite}, not of {name}")
        if name is None or (run := run or suites.named(name).find(path)) is None:
            raise InputError(f"{path} has no {PLAN}, and no outputs that {name or 'any suite'} can score")
        runs.append(replace(run, name=path.resolve().name))
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a folder is given twice")
    if len({run.name for run in runs}) < len(runs):
        runs = [replace(run, name=str(path)) for run, path in zip(runs, paths, strict=True)]
    return str(name), runs


def judges_of(
    suite: type[Suite], specs: Sequence[str], settings: Settings, seed: int
) -> contextlib.AbstractAsyncContextManager[list[Judge]]:
    chosen = (specs or suite.usual_judges) if suite.usual_judges else ()
    return open_judges(chosen, settings.machine, settings.machine.cache / "verdicts", seed)


async def score(
    name: str, runs: Sequence[Run], settings: Settings, given: Mapping[str, Any], specs: Sequence[str] = ()
) -> Report:
    """Each run is scored with its own options and seed, and `given` holds the flags for scoring."""
    kind = suites.named(name)
    scorers = [_scorer(kind, run, settings, given) for run in runs]
    sections, joint = [], None
    async with judges_of(kind, specs, settings, scorers[0].seed) as judges:
        for suite, run in zip(scorers, runs, strict=True):
            with _watched(judges) as own:
                scores = await suite.score(run, own)
            sections.append(section_of(run, scores, suite.seed, await _judged(own)))
        with _watched(judges) as own:
            together = await scorers[0].compare(runs, own) if len(runs) > 1 else None
        if together:
            joint = Section("Together", together, any(run.starter for run in runs), judges=await _judged(own))
    return Report(name, sections, joint, scorers[0].scoring.model_dump(mode="json"))


def _scorer(kind: type[Suite], run: Run, settings: Settings, given: Mapping[str, Any]) -> Suite:
    if (plan := run.plan) is None:
        return kind(settings, given)
    return kind(settings, {**given, **plan.options}, seed=plan.seed, limit=plan.limit, calls=plan.calls)


@contextlib.contextmanager
def _watched(judges: Sequence[Judge]) -> Iterator[list[Judge]]:
    """With tallies of their own, and a count on the terminal, since a local judge may take hours."""
    with tqdm(desc="judging", unit=" verdicts", leave=False, delay=2) as progress:
        yield [judge.apart(progress.update) for judge in judges]


async def _judged(judges: Sequence[Judge]) -> list[Judged]:
    judged = []
    for judge in judges:
        if judge.tally.asked:
            log.info("Checking the judge %s on pairs with a known better reply", judge.name)
            judged.append(Judged(judge.name, judge.tally, await check(judge)))
    return judged
