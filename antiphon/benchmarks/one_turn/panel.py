"""Several judges as one: each is asked the same, and their verdicts are averaged."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from antiphon.benchmarks.judges import Judge, Material, Verdict
from antiphon.benchmarks.judges.question import Value
from antiphon.benchmarks.scores import Figure, exact
from antiphon.benchmarks.together import together


async def ask_all(
    judges: Sequence[Judge], task: str, material: Material, allowed: Sequence[Value], *, calibrated: bool = False
) -> list[Verdict[Value]]:
    return await together(judge.ask(task, material, allowed, calibrated=calibrated) for judge in judges)


def average(values: Iterable[float | None]) -> float | None:
    """Of the judges that gave a verdict; None if none did."""
    given = [value for value in values if value is not None]
    return fmean(given) if given else None


def count(name: str, flags: Iterable[bool]) -> Figure:
    listed = list(flags)
    return exact(name, sum(listed), len(listed))
