"""Figures that need no judge, and that tell what was heard from what was answered."""

import re
from collections.abc import Iterator, Sequence

from antiphon.benchmarks.grouping import grouped
from antiphon.benchmarks.one_turn.turn import Answered
from antiphon.benchmarks.scores import Figure, Table, mean, share
from antiphon.benchmarks.synth import Cue
from antiphon.benchmarks.synth.wording import error_rate
from antiphon.languages import spaced

# Any reply might have these, so they are no sign of a leak.
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "a about all an and any are as at be but by can could d did do does for from go has have he her his how i if "
        "in is it its just ll m me my no not of on or our out please re s she so some t that the their them there "
        "these they this to up us ve was we were what when where which who why will with would you your "
        "的 了 是 我 你 他 她 们 在 有 不 吗 呢 吧 这 那 个 一",
    )
)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", spaced(text.casefold()))


def has_answer(reply: str, answers: Sequence[str]) -> bool:
    """As whole words."""
    said = f" {' '.join(words(reply))} "
    return any(f" {' '.join(key)} " in said for key in map(words, answers) if key)


def has_letters(text: str, word: str) -> bool:
    """All of them in order and no more, whether they are set apart or written as the word."""
    runs = re.findall(r"(?<![\w'’])\w(?:[\s,.-]+\w(?![\w'’]))+", text)
    return has_answer(text, [word]) or any("".join(words(run)) == "".join(words(word)) for run in runs)


def leak(ignore: str, intended: str, into: str) -> float | None:
    """The percentage of the words that could only have come from the other speech; None if it has none."""
    telling = set(words(ignore)) - set(words(intended)) - _COMMON
    return 100 * len(telling & set(words(into))) / len(telling) if telling else None


def tables(turns: Sequence[Answered], seed: int, typed: str = "") -> list[Table]:
    """`typed` names the condition in which there is nothing to hear."""
    groups = grouped(turns, lambda each: each.turn.condition)
    transcribes = any(each.heard for each in turns)
    hearing = [f for name, some in groups.items() if transcribes and name != typed for f in _hearing(name, some, seed)]
    replying = [figure for name, some in groups.items() for figure in _replying(name, some, seed)]
    made = [
        Table("Hearing, with no judge", _filled(hearing), "From the server's own transcript; means over the items."),
        Table("Answering, with no judge", _filled(replying), "From the words of the reply."),
    ]
    return [table for table in made if table.figures]


def _hearing(name: str, turns: Sequence[Answered], seed: int) -> Iterator[Figure]:
    worded = [each for each in turns if words(each.turn.text) and not each.turn.spell]
    rates = (error_rate(Cue("-"), each.turn.text, each.heard, each.turn.language) for each in worded)
    yield _percent(f"{name}: word error rate", list(rates), seed)
    found = [(set(words(each.turn.text)), set(words(each.heard))) for each in worded]
    yield _percent(f"{name}: intended words heard", [100 * len(said & got) / len(said) for said, got in found], seed)
    yield _percent(f"{name}: words to ignore heard", [leak(e.turn.ignore, e.turn.text, e.heard) for e in turns], seed)
    yield share(f"{name}: spelling heard", (has_letters(e.heard, e.turn.spell) for e in turns if e.turn.spell))


def _replying(name: str, turns: Sequence[Answered], seed: int) -> Iterator[Figure]:
    yield share(f"{name}: has the key answer", (has_answer(e.reply, e.turn.answers) for e in turns if e.turn.answers))
    yield _percent(f"{name}: words to ignore used", [leak(e.turn.ignore, e.turn.text, e.reply) for e in turns], seed)


def _percent(name: str, values: Sequence[float | None], seed: int) -> Figure:
    return mean(name, (value for value in values if value is not None), seed, "%", 1)


def _filled(figures: Sequence[Figure]) -> list[Figure]:
    return [figure for figure in figures if figure.estimate.n]
