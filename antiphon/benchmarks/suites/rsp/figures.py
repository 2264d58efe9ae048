"""The tables: each set on the 100-point scale, the ablation, and how far the judges agree."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.one_turn import Answered, evidence
from antiphon.benchmarks.one_turn.losses import loss, paired
from antiphon.benchmarks.one_turn.panel import average, count
from antiphon.benchmarks.scores import Figure, Scores, Table, exact, mean, share
from antiphon.benchmarks.statistics import cohens_kappa
from antiphon.benchmarks.suites.rsp import paper
from antiphon.benchmarks.suites.rsp.judging import Judged, judged
from antiphon.benchmarks.suites.rsp.paper import DISTRACTED, LABELS, PLAIN, SETS, task_of
from antiphon.benchmarks.together import together

Formula = Literal["times-20", "from-zero"]
FORMULAS: dict[Formula, str] = {"times-20": "20 × score", "from-zero": "25 × (score − 1)"}


@dataclass(frozen=True)
class Scale:
    formula: Formula

    def points(self, item: Judged, judge: int | None = None) -> float | None:
        """By one judge, or by their mean."""
        if (mark := average(item.marks) if judge is None else item.marks[judge]) is None:
            return None
        if _is_choice(item):
            return 100.0 * mark
        return 20 * mark if self.formula == "times-20" else 25 * (mark - 1)

    def of(self, items: Sequence[Judged], name: str, judge: int | None = None) -> dict[str, float]:
        """The points of a set, by text."""
        marks = ((i.each.turn.text_id, self.points(i, judge)) for i in items if i.each.turn.condition == name)
        return {text_id: points for text_id, points in marks if points is not None}


async def scores(turns: Sequence[Answered], judges: Sequence[Judge], formula: Formula, seed: int) -> Scores:
    scale, unmixed = Scale(formula), list(_unmixed(turns))
    items = await together(judged(each, judges) for each in turns if each.turn.condition in SETS)
    before = await together(judged(each, judges) for each in unmixed)
    names = [name for name in SETS if any(each.turn.condition == name for each in turns)]
    sets = [mean(n, scale.of(items, n).values(), seed, "points", 1, paper.published(n)) for n in names]
    apart = [
        mean(f"{name}: {judge.name}", scale.of(items, name, place).values(), seed, "points", 1)
        for name in names
        for place, judge in enumerate(judges if len(judges) > 1 else ())
    ]
    gaps = [
        count("No reply", (not each.reply for each in turns)),
        count("No verdict from any judge", (average(item.marks) is None for item in [*items, *before])),
        count("Choices read by rule", (not item.verdicts for item in items if _is_choice(item) and item.each.reply)),
    ]
    controls = [
        replace(each, turn=replace(each.turn, condition=_unmixed_name(each.turn.condition))) for each in unmixed
    ]
    used = {each.id for each in unmixed}
    tables = [
        Table(
            "Sets",
            sets + overall({figure.name: figure.estimate.value for figure in sets}),
            f"The judges' mean score from 1 to 5, as {FORMULAS[formula]}. For pd and nir, the percentage right.",
            paper.SOURCE,
        ),
        Table("Ablation", list(_ablation(names, before, items, scale, seed)), "Over the questions that have both."),
        *evidence.tables([*controls, *(each for each in turns if each.id not in used)], seed),
        Table("Each judge", apart),
        Table("Agreement of the judges", list(_agreement([*items, *before], judges, seed))),
        Table("Items", gaps, "No reply gets the lowest score. An item with no verdict is left out of its n."),
    ]
    ranked = sorted(((scale.points(item), item.each) for item in items), key=lambda marked: marked[0] or 0)
    worst = [each.example("No verdict" if points is None else f"{points:.0f} points") for points, each in ranked[:10]]
    return Scores([table for table in tables if table.figures], worst=worst)


def overall(sets: Mapping[str, float | None]) -> list[Figure]:
    """As in the paper, the sets are not weighted, and there is no average without all of them."""
    values = [value for name in SETS if (value := sets.get(name)) is not None]
    if len(values) < len(SETS):
        return []
    return [replace(exact("Average", fmean(values), len(values), "points", 1), published=paper.AVERAGES)]


def _is_choice(item: Judged) -> bool:
    return task_of(item.each.turn.condition) in LABELS


def _unmixed_name(name: str) -> str:
    return f"{name}, question alone"


def _unmixed(turns: Sequence[Answered]) -> Iterator[Answered]:
    """Each reply to a question alone, to be judged as its mixed twin is: only the audio then differs."""
    plain = {(each.turn.condition, each.turn.text_id): each for each in turns}
    for each in turns:
        task, _, language = each.turn.condition.partition("-")
        if task in DISTRACTED and (twin := plain.get((f"{PLAIN}-{language}", each.turn.text_id))):
            yield replace(twin, turn=each.turn)


def _ablation(
    names: Sequence[str], before: Sequence[Judged], after: Sequence[Judged], scale: Scale, seed: int
) -> Iterator[Figure]:
    for name in names:
        if pairs := paired(scale.of(before, name), scale.of(after, name)):
            yield mean(_unmixed_name(name), (alone for alone, _ in pairs), seed, "points", 1)
            yield mean(f"{name}, with the other speech", (mixed for _, mixed in pairs), seed, "points", 1)
            yield loss(f"{name}, loss", pairs, seed, "points", 1)


def _agreement(items: Sequence[Judged], judges: Sequence[Judge], seed: int) -> Iterator[Figure]:
    for (a, first), (b, second) in itertools.combinations(enumerate(judges), 2):
        who = f" ({first.name}, {second.name})" if len(judges) > 2 else ""
        both = [item for item in items if item.verdicts and None not in (item.verdicts[a], item.verdicts[b])]
        for kind, choices in (("score", False), ("choice", True)):
            if not (some := [item for item in both if _is_choice(item) == choices]):
                continue
            ones, others = ([item.verdicts[place] for item in some] for place in (a, b))
            same = [one == other for one, other in zip(ones, others, strict=True)]
            yield share(f"Same {kind}{who}", same)
            yield exact(f"Cohen's kappa of the {kind}s{who}", cohens_kappa(ones, others), len(some), digits=2)
            if choices:
                yield count(f"Disagreements on the choice{who}", (not agreed for agreed in same))
            else:
                distances = (abs((item.marks[a] or 0) - (item.marks[b] or 0)) for item in some)
                yield mean(f"Distance between the scores{who}", distances, seed, "of 4")
