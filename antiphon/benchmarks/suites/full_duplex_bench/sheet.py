"""What the scorers of all subsets share: the judges, and the scores as they are gathered."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from tqdm import tqdm

from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.scores import Example, Published, Scores, Table
from antiphon.benchmarks.suites.full_duplex_bench.evidence import Evidence
from antiphon.benchmarks.suites.full_duplex_bench.judging import Ruling
from antiphon.benchmarks.suites.full_duplex_bench.published import published
from antiphon.benchmarks.together import together
from antiphon.errors import InputError

T = TypeVar("T")


@dataclass
class Sheet:
    judges: Sequence[Judge]
    seed: int
    starter: bool  # its clips may also have been given as data
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)
    _faults: list[tuple[float, Example]] = field(default_factory=list)
    _transcribers: Counter[str] = field(default_factory=Counter)

    async def measure(self, items: Sequence[Evidence], how: Callable[[Evidence], T]) -> list[tuple[Evidence, T]]:
        """`how` may block. An item with a bad file is named, and left out."""
        measured = []
        for item in tqdm(items, f"scoring {items[0].outcome.group}", unit="item", leave=False, delay=2):
            try:
                transcript, value = await asyncio.to_thread(lambda it: (it.transcript, how(it)), item)
            except InputError as error:
                self.not_run[item.outcome.id] = f"it is in no figure: {error}"
            else:
                self._transcribers[transcript.made_by or "the item's own output.json"] += 1
                measured.append((item, value))
        return measured

    async def rulings(
        self, what: str, items: Sequence[Evidence], ask: Callable[..., Awaitable[Ruling[T]]]
    ) -> dict[str, list[T | None]]:
        """For each judge, by what its figures' names end with: nothing for the first, so that runs can be compared."""

        async def one(item: Evidence, judge: Judge) -> Ruling[T]:
            return await ask(item, judge, first=judge is self.judges[0])

        by_judge = {}
        for judge in self.judges:
            ending = "" if judge is self.judges[0] else f", by {judge.name}"
            rulings = await together(one(item, judge) for item in items)
            by_judge[ending] = [ruling.value for ruling in rulings]
            if rulings:
                self.notes.append(f"{what}{ending}: {_counted(Counter(ruling.by for ruling in rulings).items())}.")
        return by_judge

    def published(self, group: str, measure: str) -> Published:
        return {} if self.starter else published(group, measure)

    def fault(self, item: Evidence, why: str, weight: float = 1) -> None:
        """A wrong action weighs 1, and one that is only slow or weak weighs less."""
        self._faults.append((weight, item.example(why)))

    def scores(self) -> Scores:
        worst: dict[str, Example] = {}
        for _, example in sorted(self._faults, key=lambda fault: -fault[0]):
            worst.setdefault(example.item, example)
        heard = [f"Transcripts: {_counted(self._transcribers.items())}."] if self._transcribers else []
        return Scores(self.tables, heard + self.notes, self.not_run, list(worst.values()))


def _counted(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count} from {source}" for source, count in counts)
