"""Each measure of a scenario's summary with its interval, and the trials that went worst."""

import re

from antiphon.benchmarks.runs import Result, Run
from antiphon.benchmarks.scores import Example, Figure, Scores, Table, exact, mean, share
from antiphon.benchmarks.statistics import percentile_interval
from antiphon.benchmarks.suites.turns.results import of_clips, summary
from antiphon.benchmarks.suites.turns.trial import waits

_COUNTS = ("clips", "natural", "callers", "at_once")
_OUT_OF = {"yielded": "tried", "kept": "tried", "cut_in_natural": "natural"}  # the rest are out of all clips
_FAULTS = (
    ("gap_ms", None, "No reply"),
    ("talked_over", True, "Talked over the user"),
    ("cut_in", True, "Cut into a pause"),
    ("yielded", False, "Did not yield"),
    ("kept", False, "Gave up its reply"),
    ("fooled", True, "Fooled by its echo, or gave no reply"),
)


def scores(run: Run, seed: int) -> Scores:
    tables, notes = [], []
    for name, outcomes in run.groups.items():
        results = of_clips(outcomes)
        measures = summary(name, results)
        tables.append(Table(name, [_figure(measure, measures, results, seed) for measure in measures]))
        if measures.get("at_once", 0) < measures.get("callers", 0):
            notes.append(f"Under load, at most {measures['at_once']} of {measures['callers']} callers were on at once.")
    return Scores(tables, notes, worst=_worst(run))


def _figure(measure: str, measures: Result, results: list[Result], seed: int) -> Figure:
    if timed := re.fullmatch(r"(\w+)_p(\d+)_ms", measure):
        estimate = percentile_interval(waits(results, timed[1]), int(timed[2]), seed)
        return Figure(f"{timed[1]} p{timed[2]}", estimate, "ms", 0)
    if measure in _COUNTS:
        return exact(measure, measures[measure], len(results))
    if measure == "underruns":
        return mean(measure, (result[measure] for result in results), seed, "a turn")
    return share(measure, (place < measures[measure] for place in range(measures[_OUT_OF.get(measure, "clips")])))


def _worst(run: Run) -> list[Example]:
    """An item's faults rank above any gap."""
    ranked = []
    for outcome in run.finished:
        results = outcome.result["clips"]
        faults = [(why, result) for result in results for key, bad, why in _FAULTS if result.get(key, ...) is bad]
        slowest = max(results, key=lambda result: result.get("gap_ms") or 0)
        if faults or slowest.get("gap_ms"):
            why, result = faults[0] if faults else (f"A gap of {slowest['gap_ms']} ms", slowest)
            recording = run.recording(outcome, result.get("call", -1))
            example = Example(outcome.id, why, {"Clip": str(result.get("clip"))}, recording)
            ranked.append((len(faults), slowest.get("gap_ms") or 0, example))
    return [example for *_, example in sorted(ranked, key=lambda entry: entry[:2], reverse=True)]
