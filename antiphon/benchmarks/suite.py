"""What a suite is: a loader, a protocol and a scorer. The harness does all the rest."""

import contextlib
import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.grouping import grouped
from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.runs import Dataset, Item, Result, Run
from antiphon.benchmarks.scores import Scores
from antiphon.errors import InputError
from antiphon.settings import Settings


class Flags(BaseModel):
    """Each field is a flag, with its description as the help; a tuple's may be repeated. Values are stored: no keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Suite(ABC):
    """A subclass annotates `options` and `scoring` with its own `Flags`. Its docstring's first line is its help.

    Scoring may happen in another process, long after, so all that it needs must be in the facts and the results.
    """

    options: Flags  # these shape what is played: a run keeps them, and resumes only with the same
    scoring: Flags  # these can differ each time that a run is scored

    usual_calls: ClassVar[int] = 1  # at once; 1 if the suite measures time
    commits: ClassVar[bool] = False  # it scores content by `Rig.talk`, and so has the flag --server-turns
    needs_server: ClassVar[bool] = True
    usual_judges: ClassVar[Sequence[str]] = ()  # specs; with any, the suite has the flag --judge

    def __init__(
        self,
        settings: Settings,
        given: Mapping[str, Any] | None = None,
        *,
        seed: int = 0,
        limit: int | None = None,
        calls: int | None = None,
    ) -> None:
        """`given` holds the values of both kinds of flag."""
        self.settings, self.seed, self.limit, self.calls = settings, seed, limit, calls or self.usual_calls
        try:
            self.options = self.flags("options").model_validate(given or {})
            self.scoring = self.flags("scoring").model_validate(given or {})
        except ValidationError as error:
            problem = error.errors()[0]
            flag = "".join(f"--{name}: ".replace("_", "-") for name in problem["loc"][:1])
            raise InputError(f"{flag}{problem['msg']}") from None

    @classmethod
    def flags(cls, kind: str) -> type[Flags]:
        model: type[Flags] = get_type_hints(cls)[kind]
        return model

    @abstractmethod
    async def load(self, data: Path | None) -> Dataset:
        """The items in `data`, or else the starter set's. Leave audio to `play`, where a bad clip fails one item."""

    @abstractmethod
    async def play(self, item: Item, rig: Rig) -> Result:
        """Any exception fails this item alone. No reply is a result, and not a failure."""

    @abstractmethod
    async def score(self, run: Run, judges: Sequence[Judge]) -> Scores:
        """The harness adds the reply gap, turn-taking, the failed items, and the judges' tallies and accuracy."""

    def choose(self, items: Sequence[Item]) -> list[Item]:
        """`limit` items of each group. Groups of one size get the same places, so that paired items stay paired."""
        groups = grouped(items, lambda item: item.group)
        return [group[place] for group in groups.values() for place in self._places(len(group))]

    @property
    def items_at_once(self) -> int:
        return self.calls

    def prepared(self) -> contextlib.AbstractAsyncContextManager[object]:
        """Is open while items are played, for such things as engines."""
        return contextlib.nullcontext()

    def export(self, run: Run) -> None:  # noqa: B027
        """Write any file of the suite's own. Is called after each group, and when the run stops."""

    @classmethod
    def find(cls, path: Path) -> Run | None:
        """Another system's outputs, at a path with no record of ours; None if it has none for this suite."""
        return None

    async def compare(self, runs: Sequence[Run], judges: Sequence[Judge]) -> Scores | None:
        """What can be said only of several runs together. Their own scores are put side by side in any case."""
        return None

    def _places(self, size: int) -> list[int]:
        return sorted(random.Random(self.seed).sample(range(size), min(size, self.limit or size)))
