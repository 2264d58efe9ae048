"""What the harness adds to any suite's scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from antiphon.benchmarks.report.content import Judged, Section
from antiphon.benchmarks.runs import Call, Run
from antiphon.benchmarks.scores import Figure, Scores, Table, mean, share, times
from antiphon.metrics.report.tables import LABELS
from antiphon.metrics.turn_taking import KINDS

TOLERATED_LAG_MS = 60


def section_of(run: Run, scores: Scores, seed: int, judges: Sequence[Judged] = ()) -> Section:
    calls = [call for outcome in run.finished for call in outcome.calls]
    committed = run.plan is not None and run.plan.system.commits
    tables = [*scores.tables, *_reply_gap(calls, seed, committed), *_turn_taking(calls, seed)]
    not_run = {**(run.plan.not_run if run.plan else {}), **scores.not_run}
    if calls and not any(call.percent for call in calls):
        not_run["Turn-taking"] = "in no call did both sides speak aloud"
    scores, warnings = replace(scores, tables=tables, not_run=not_run), list(_warnings(run))
    return Section(run.name, scores, run.starter, run.plan, len(run.finished), run.failed, warnings, judges)


def _reply_gap(calls: list[Call], seed: int, committed: bool) -> Iterator[Table]:
    figures: list[Figure] = []
    if gaps := [gap for call in calls for gap in call.gaps_ms]:
        figures += times("To the first sound,", gaps, seed)
    if gaps := [gap for call in calls for gap in call.text_gaps_ms]:
        figures += times("To the first word of a text reply,", gaps, seed)
    if answers := [answered for call in calls for answered in call.answered]:
        figures.append(share("Unanswered", (not answered for answered in answers)))
    since = "each turn's commit" if committed else "the end of the user's speech"
    if figures:
        yield Table("Reply gap, all calls", figures, f"Over the replies that came, from {since}.")


def _turn_taking(calls: list[Call], seed: int) -> Iterator[Table]:
    if spoken := [call for call in calls if call.percent]:
        rates = [mean(f"{LABELS[k]}s", (call.per_minute[k] for call in spoken), seed, "/min", 1) for k in KINDS]
        shares = [mean(f"{LABELS[k]} time", (call.percent[k] for call in spoken), seed, "%", 1) for k in KINDS]
        yield Table("Turn-taking, all calls", rates + shares, "Means over the calls in which both sides spoke.")


def _warnings(run: Run) -> Iterator[str]:
    if failed := len(run.failed):
        yield f"{failed} of {len(run.outcomes)} items failed, and are in no figure."
    if run.plan and len(run.outcomes) < run.plan.items:
        yield f"The run is unfinished: {run.plan.items - len(run.outcomes)} of {run.plan.items} items were not played."
    for group, outcomes in run.groups.items():
        if late := [outcome.lag_ms for outcome in outcomes if outcome.lag_ms > TOLERATED_LAG_MS]:
            where = (f"{len(late)} of {len(outcomes)} items of " if run.plan else "") + (group or "the run")
            yield f"In {where} the client fell {max(late)} ms behind the wall clock at worst; times may be off."
