"""A run's folder. Each outcome is on the disk before the next counts, so a kill loses only the calls in progress."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock

from antiphon.audio.files import make_folder
from antiphon.benchmarks.runs.disk import append_line, write_text, writing
from antiphon.benchmarks.runs.items import Item
from antiphon.benchmarks.runs.record import FORMAT_VERSION, Outcome, Plan, Run
from antiphon.errors import InputError

PLAN, OUTCOMES = "run.json", "items.jsonl"
_MUST_STAY = {
    "suite": "another suite",
    "options": "other options",
    "seed": "another --seed",
    "limit": "another --limit",
    "calls": "another --calls",
    "items_digest": "other data",
    "system": "another system",
}
_REMEDY = "resume it as it was begun, or choose a new --out"


class Journal:
    def __init__(self, folder: Path, plan: Plan, outcomes: Sequence[Outcome]) -> None:
        self._folder, self._plan = folder, plan
        self._outcomes = {outcome.id: outcome for outcome in outcomes}

    @classmethod
    @contextlib.contextmanager
    def open(cls, folder: Path, plan: Plan, items: Sequence[Item]) -> Iterator["Journal"]:
        """Begins the run, or resumes the one that is there."""
        make_folder(folder)
        with contextlib.ExitStack() as held:
            with writing(folder):
                try:
                    held.enter_context(filelock.FileLock(folder / ".lock", blocking=False))
                except filelock.Timeout:
                    raise InputError(f"another run is writing to {folder}") from None
            earlier = read_run(folder)
            if earlier is None and (folder / OUTCOMES).exists():
                raise InputError(f"{folder} has an {OUTCOMES} but no {PLAN}; choose a new --out")
            if earlier and earlier.plan and earlier.finished:
                _check_plan(folder, earlier.plan, plan)
                _check_files(folder, earlier.finished, items)
                plan = earlier.plan
            kept = earlier.finished if earlier else []
            write_text(folder / PLAN, plan.model_dump_json(indent=2) + "\n")
            # Without the failures, and any torn line.
            write_text(folder / OUTCOMES, "".join(f"{_line(outcome)}\n" for outcome in kept))
            yield cls(folder, plan, kept)

    @property
    def run(self) -> Run:
        return _run(self._folder, self._plan, list(self._outcomes.values()))

    def has(self, item: Item) -> bool:
        return item.id in self._outcomes

    def add(self, outcome: Outcome) -> None:
        append_line(self._folder / OUTCOMES, line := _line(outcome))
        self._outcomes[outcome.id] = Outcome.model_validate(json.loads(line))  # as a later reader will have it


def read_run(folder: Path) -> Run | None:
    """None if the folder has no record of ours."""
    if not (folder / PLAN).is_file():
        return None
    with _reading(folder / PLAN):
        fields = json.loads((folder / PLAN).read_bytes())
        if isinstance(fields, dict) and fields.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"{folder / PLAN}: this version of Antiphon reads format {FORMAT_VERSION} only")
        plan = Plan.model_validate(fields)
    outcomes, path = [], folder / OUTCOMES
    with _reading(path):
        *whole, _torn = path.read_bytes().split(b"\n") if path.exists() else [b""]
    for number, line in enumerate(whole, 1):
        with _reading(f"{path}, line {number}"):
            outcomes.append(Outcome.model_validate(json.loads(line)))
    return _run(folder, plan, outcomes)


def _run(folder: Path, plan: Plan, outcomes: list[Outcome]) -> Run:
    ordered = sorted(outcomes, key=lambda outcome: outcome.place)
    return Run(folder, ordered, plan, starter=plan.data is None, name=folder.resolve().name)


def _line(outcome: Outcome) -> str:
    return json.dumps(outcome.model_dump())


def _check_plan(folder: Path, old: Plan, new: Plan) -> None:
    before, now = old.model_dump(mode="json"), new.model_dump(mode="json")
    for name, what in _MUST_STAY.items():
        if before[name] != now[name]:
            detail = "" if name == "items_digest" else f" ({_difference(before[name], now[name])})"
            raise InputError(f"{folder} holds a run with {what}{detail}; {_REMEDY}")


def _difference(old: object, new: object) -> str:
    if isinstance(old, dict) and isinstance(new, dict):
        name = next(name for name in old | new if old.get(name, ...) != new.get(name, ...))
        return f"{name}: {_difference(old.get(name), new.get(name))}"
    return f"{json.dumps(old)}, and now {json.dumps(new)}"


def _check_files(folder: Path, finished: Sequence[Outcome], items: Sequence[Item]) -> None:
    """The files of the other items may change, so that a bad clip can be mended."""
    digests = {outcome.id: outcome.files_digest for outcome in finished}
    for item in items:
        if item.id in digests and digests[item.id] != item.digest_of_files():
            raise InputError(f"{folder} holds a run with other data (a file of {item.id!r} has changed); {_REMEDY}")


@contextlib.contextmanager
def _reading(place: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{place}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{place}: damaged, or not the record of a run") from error
