"""What is stored of a run: `run.json` is its plan, and each line of `items.jsonl` an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from antiphon.benchmarks.grouping import grouped
from antiphon.benchmarks.runs.items import Result
from antiphon.metrics.turn_taking import Kind

FORMAT_VERSION = 1


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class System(_Stored):
    address: str = ""  # with no user, path or query, which may hold a secret; empty for a server of the run's own
    engines: dict[str, str] = {}
    settings: dict[str, Any] = {}
    called: bool = True  # or else its engines were used directly
    events: bool = True  # a telephone line carries none
    commits: bool = False  # turns are committed by the caller, and not detected by the server


class Plan(_Stored):
    format_version: int = FORMAT_VERSION
    suite: str
    data: str | None  # the folder; None for the starter set
    items: int
    items_digest: str
    not_run: dict[str, str]
    options: dict[str, Any]
    seed: int
    limit: int | None
    calls: int
    system: System
    versions: dict[str, str]
    started: str


class Call(_Stored):
    recording: str  # relative to the run's folder; the user is on the left
    lag_ms: int  # the furthest that the caller fell behind the wall clock
    gaps_ms: list[int]
    text_gaps_ms: list[int]  # to the first word of a reply that is not spoken
    answered: list[bool]  # for each `Talk.ask`
    per_minute: dict[Kind, float]  # empty unless both sides spoke
    percent: dict[Kind, float]


class Outcome(_Stored):
    id: str
    group: str = ""
    facts: dict[str, Any] = {}
    result: Result = {}
    error: str | None = None  # why it failed
    calls: list[Call] = []
    lag_ms: int = 0  # the worst of its calls
    place: int = 0  # among the items
    files_digest: str = ""


@dataclass(frozen=True)
class Run:
    folder: Path
    outcomes: Sequence[Outcome]  # failed ones too
    plan: Plan | None = None  # None if another system made the folder
    starter: bool = False
    name: str = ""  # unique in a comparison

    @property
    def finished(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error is None]

    @property
    def failed(self) -> dict[str, str]:
        """Why, by item."""
        return {outcome.id: outcome.error for outcome in self.outcomes if outcome.error is not None}

    @property
    def groups(self) -> dict[str, list[Outcome]]:
        """The finished items, in the loader's order."""
        return grouped(self.finished, lambda outcome: outcome.group)

    def recording(self, outcome: Outcome, call: int = -1) -> list[Path]:
        """One of the item's calls, for `Example.audio`."""
        return [self.folder / outcome.calls[call].recording] if outcome.calls else []
