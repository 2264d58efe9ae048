"""The paper's tests: between inputs, and between kinds of speech and of speaker."""

import bisect
import re
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from antiphon.benchmarks.scores import Figure, Table, exact, mean
from antiphon.benchmarks.statistics import (
    Significance,
    holm,
    kruskal_wallis,
    mann_whitney,
    paired_t,
    sample_sd,
    wilcoxon,
)
from antiphon.benchmarks.suites.realtalk.figures import figure, marks
from antiphon.benchmarks.suites.realtalk.marking import ACCURACY, CHAT, SLOT_F1, Marked
from antiphon.benchmarks.suites.realtalk.utterances import MARKS, Utterance

MEASURES = (ACCURACY, SLOT_F1, CHAT)
_BANDS = {0: "under 21", 21: "21-24", 25: "25-34", 35: "35-44", 45: "45-54", 55: "55 and over"}


def age_band(utterance: Utterance) -> str:
    """An age that is no number is a band already."""
    if not re.fullmatch(r"\d+(\.\d+)?", utterance.age):
        return utterance.age
    return list(_BANDS.values())[bisect.bisect(list(_BANDS), float(utterance.age)) - 1]


def between_inputs(whole: Sequence[Marked], seed: int) -> Iterator[Table]:
    figures = []
    for measure in MEASURES:
        scores = {
            (item.trial.input, item.trial.utterance.id): fmean(item.marks[measure])
            for item in whole
            if measure in item.marks
        }
        for other in ("cross-modal", "text"):
            paired = [name for way, name in scores if way == other and ("speech", name) in scores]
            if differences := [scores["speech", name] - scores[other, name] for name in paired]:
                name = f"{measure}, speech less {other}"
                figures.append(mean(name, differences, seed, "of 10" if measure == CHAT else "points"))
                figures += _test(f"{name}: paired t", paired_t(differences))
                figures += _test(f"{name}: Wilcoxon W", wilcoxon(differences))
    if figures:
        yield Table("Speech against the other inputs", figures, "A test that the data cannot support is left out.")


def by_disfluency(items: Sequence[Marked], seed: int) -> Iterator[Table]:
    figures = []
    colloquial = [item for item in items if item.trial.utterance.subset.endswith("Col")]
    fluent = [item for item in items if item.trial.utterance.subset.endswith("Sys")]
    for measure in MEASURES:
        kinds = {kind: [i for i in items if kind in i.trial.utterance.turn.disfluencies] for kind in MARKS.values()}
        cells = [figure(f"{measure}, {kind}", measure, own, seed) for kind, own in kinds.items() if marks(measure, own)]
        figures += cells
        if len(cells) > 1:
            figures.append(spread(f"{measure}, SD over the kinds", cells))
        if (col := _by_item(measure, colloquial)) and (plain := _by_item(measure, fluent)):
            name = f"{measure}, Col less Sys"
            figures.append(exact(name, fmean(col) - fmean(plain), len(col) + len(plain), digits=2))
            figures += _test(f"{name}: Mann-Whitney U", mann_whitney(col, plain))
    if figures:
        yield Table("By disfluency", figures, "An utterance counts under each kind that it has.")


def spread(name: str, cells: Sequence[Figure]) -> Figure:
    return exact(name, sample_sd(cell.estimate.value or 0 for cell in cells), len(cells), digits=2)


def by_speaker(title: str, label: Callable[[Utterance], str], items: Sequence[Marked], seed: int) -> Iterator[Table]:
    figures = []
    for measure in MEASURES:
        groups: dict[str, list[Marked]] = {}
        for item in sorted(items, key=lambda item: label(item.trial.utterance)):
            if measure in item.marks and (name := label(item.trial.utterance)):
                groups.setdefault(name, []).append(item)
        scores = {name: _by_item(measure, own) for name, own in groups.items()}
        figures += _test(f"{measure}: Kruskal-Wallis H", kruskal_wallis(scores.values()))
        tests = [
            mann_whitney(own, (score for other in scores if other != name for score in scores[other]))
            for name, own in scores.items()
        ]
        for name, test, adjusted in zip(groups, tests, holm([test.p if test else None for test in tests]), strict=True):
            figures.append(figure(f"{measure}, {name}", measure, groups[name], seed))
            if test:
                figures += _test(f"{measure}, {name}: Mann-Whitney U", test)
                figures.append(exact(f"{measure}, {name}: Holm's p", adjusted, test.n, digits=4))
                figures.append(exact(f"{measure}, {name}: Cohen's d", test.effect, test.n, digits=2))
    if figures:
        yield Table(title, figures, "Each group is tested against all the others together.")


def _by_item(measure: str, items: Sequence[Marked]) -> list[float]:
    """The slots of one utterance are not independent, so a test takes their mean."""
    return [fmean(item.marks[measure]) for item in items if measure in item.marks]


def _test(name: str, test: Significance | None) -> list[Figure]:
    if test is None:
        return []
    return [exact(name, test.statistic, test.n, digits=3), exact(f"{name}, p", test.p, test.n, digits=4)]
