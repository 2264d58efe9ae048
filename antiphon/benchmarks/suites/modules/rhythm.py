"""The turn-taking of the corpus's own speakers."""

from collections.abc import Iterable, Sequence

from antiphon.benchmarks.scores import Figure, Table, mean
from antiphon.benchmarks.suites.modules.corpus import Rhythm
from antiphon.benchmarks.suites.modules.published import SOURCE
from antiphon.metrics.report import people
from antiphon.metrics.report.tables import LABELS
from antiphon.metrics.turn_taking import KINDS

TITLE = "Turn-taking of the corpus"


def table(calls: Sequence[Rhythm], seed: int) -> Table:
    def figure(name: str, values: Iterable[float], unit: str, switchboard: float | None = None) -> Figure:
        return mean(name, values, seed, unit, 1, {"Switchboard": switchboard} if switchboard else None)

    figures = [
        figure(f"{LABELS[kind]}s", (60 * c.counts[kind] / c.seconds for c in calls), "/min", people.PER_MINUTE[kind])
        for kind in KINDS
    ]
    figures += [
        figure(f"{LABELS[kind]} time", (100 * c.times[kind] / c.seconds for c in calls), "%", people.PERCENT[kind])
        for kind in KINDS
    ]
    figures += [
        figure("Speaking rate", (60 * c.words / c.times["ipu"] for c in calls), "words/min", people.WORDS_PER_MINUTE),
        figure("Backchannel rate", (60 * c.backchannel_words / c.seconds for c in calls), "words/min"),
    ]
    return Table(TITLE, figures, "Means over whole calls, from the times in their transcripts.", SOURCE)
