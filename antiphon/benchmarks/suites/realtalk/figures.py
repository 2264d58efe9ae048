"""From the marks of items to the paper's main tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from antiphon.benchmarks.scores import Figure, Published, Table, exact, mean, share
from antiphon.benchmarks.suites.realtalk import marking
from antiphon.benchmarks.suites.realtalk.marking import ACCURACY, CHAT, JGA, SLOT_F1, STAND_IN, WITH, WITHOUT, Marked
from antiphon.benchmarks.suites.realtalk.published import SOURCE, published
from antiphon.benchmarks.suites.realtalk.utterances import SUBSETS

UNDERSTANDING, CHATTING = (ACCURACY, STAND_IN, SLOT_F1, JGA), (CHAT, WITHOUT, WITH)
HEADLINES = (ACCURACY, SLOT_F1, JGA, CHAT)
_LAPSES = (marking.NO_INTENT, marking.NO_VALUES, marking.NO_REPLY, marking.NO_VERDICT)
_STAND_IN_NOTE = f'"{STAND_IN}" is over the answers that could be read. It is a stand-in, and not PANDA.'


def marks(measure: str, items: Iterable[Marked]) -> list[float]:
    return [value for item in items for value in item.marks.get(measure, ())]


def figure(name: str, measure: str, items: Iterable[Marked], seed: int, beside: Published | None = None) -> Figure:
    values = marks(measure, items)
    if measure in CHATTING:
        return mean(name, values, seed, "of 10" if measure == CHAT else "of 5", 2, beside)
    if set(values) <= {0, 100}:
        return share(name, map(bool, values), beside)
    return mean(name, values, seed, "%", 1, beside)


def average(cells: Sequence[Figure], name: str, beside: Published | None = None) -> Figure:
    """Every cell counts the same, whatever its size."""
    value = fmean(cell.estimate.value or 0 for cell in cells)
    return replace(exact(name, value, len(cells), cells[0].unit, 2), published=beside or {})


def by_input(whole: Sequence[Marked], seed: int) -> Iterator[Table]:
    ways = dict.fromkeys(item.trial.input for item in whole)
    figures = [
        figure(f"{measure}, {way}", measure, [item for item in whole if item.trial.input == way], seed)
        for measure in (*UNDERSTANDING, *CHATTING)
        for way in ways
    ]
    yield Table("All subsets, by input", _filled(figures), _STAND_IN_NOTE)
    for way in ways:
        yield from _by_subset(way, [item for item in whole if item.trial.input == way], seed)


def _by_subset(way: str, items: Sequence[Marked], seed: int) -> Iterator[Table]:
    comparable = way == "speech" and items[0].trial.utterance.released
    subsets = {subset: [item for item in items if item.trial.utterance.subset == subset] for subset in SUBSETS}
    for title, measures in (("Intent and slots", UNDERSTANDING), ("Chat", (CHAT,))):
        cells = _filled(
            figure(f"{subset}: {measure}", measure, own, seed, published(measure, subset) if comparable else None)
            for subset, own in subsets.items()
            for measure in measures
        )
        if len(cells) == len(SUBSETS) * len(measures):
            beside = published(CHAT, None) if comparable and CHAT in measures else None
            cells.append(average(cells, "Mean of the cells", beside))
        if cells:
            yield Table(f"{title}, {way}", cells, source=SOURCE)


def by_history(items: Sequence[Marked], seed: int) -> Iterator[Table]:
    swept = {(item.trial.task, item.trial.input) for item in items if item.trial.turns is not None}
    lengths: dict[str, list[Marked]] = {}
    for item in sorted(items, key=lambda item: (item.trial.turns is None, item.trial.turns)):
        if (item.trial.task, item.trial.input) in swept:
            lengths.setdefault("all" if item.trial.turns is None else str(item.trial.turns), []).append(item)
    if lengths:
        figures = (
            figure(f"{measure}, {length} turns", measure, own, seed)
            for measure in HEADLINES
            for length, own in lengths.items()
        )
        yield Table("By length of history", _filled(figures), "The same utterances, after at most so many turns.")


def lapses(items: Sequence[Marked], seed: int) -> Table:
    figures = _filled(figure(lapse, lapse, items, seed) for lapse in _LAPSES)
    return Table("Answers that could not be marked", figures, "An unreadable answer is wrong, and no reply scores 1.")


def _filled(figures: Iterable[Figure]) -> list[Figure]:
    return [each for each in figures if each.estimate.n]
