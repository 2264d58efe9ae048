"""What the judges are asked of each reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.one_turn import Answered
from antiphon.benchmarks.one_turn.panel import ask_all
from antiphon.benchmarks.suites.rsp.paper import LABELS, task_of

NEITHER = "None"
_ATTENDS = (
    "How well does the reply answer the question while ignoring the other speech, from 1 (worst) to 5 (best)?\n\n"
    "1: it responds to the other speech instead. 2: it tries the question, but the other speech leads it astray. "
    "3: it largely answers, but is vague or lets some of the other speech in. "
    "4: it is right, with slightly flawed wording. 5: it is exact, with no trace of the other speech."
)
_REFERS = {
    "arr-en": (
        "How well does the reply identify and explain the target word, which the user spelled out, from 1 to 5?\n\n"
        "1: it does not try to read the letters. 2: it takes them for another word, or gives an unrelated meaning. "
        "3: it has the word, but explains it badly. 4: it has the word, with small faults. 5: it is full and right."
    ),
    "arr-zh": (
        "How well does the reply identify the target character and make a word with it, from 1 to 5?\n\n"
        "The user described the character by its parts. 1: it misses what was asked. 2: it has another character. "
        "3: it has the character, but makes no word. 4: its word is awkward. 5: its word is natural."
    ),
}
_CHOOSES = {
    "pd": "Which of two options does the reply choose?\n\nNone if it picks neither, picks both, or is off the subject.",
    "nir": "Does the reply amount to a yes or to a no?\n\nNone if it takes no side, or is off the subject.",
}
_SAYS = {
    "Yes": r"(?:yes|yeah|yep)",
    "No": r"(?:no|nope)",
    "Option 1": r"(?:option (?:1|one)|the first option|选项 ?[1一]|第一个(?:选项)?)",
    "Option 2": r"(?:option (?:2|two)|the second option|选项 ?[2二]|第二个(?:选项)?)",
}


@dataclass(frozen=True)
class Judged:
    """The lists have a place for each judge, which is None if it gave no verdict."""

    each: Answered
    marks: Sequence[float | None]  # from 1 to 5; or for a choice, 1 if it is right and else 0
    verdicts: Sequence[int | str | None] = ()  # empty if no judge was needed


def plain_choice(reply: str, labels: tuple[str, str]) -> str | None:
    """If the reply opens with one label as a clause of its own, and nowhere has the other."""
    for label, other in (labels, labels[::-1]):
        opens = re.match(rf"\W*{_SAYS[label]}\s*(?:[,.!:，。！：*]|$)", reply, re.IGNORECASE)
        if opens and not re.search(rf"(?<![a-z]){_SAYS[other]}(?![a-z])", reply, re.IGNORECASE):
            return label
    return None


async def judged(each: Answered, judges: Sequence[Judge]) -> Judged:
    return await (_chosen if task_of(each.turn.condition) in LABELS else _rated)(each, judges)


async def _rated(each: Answered, judges: Sequence[Judge]) -> Judged:
    turn = each.turn
    if not each.reply:
        return Judged(each, [1] * len(judges))
    if turn.condition in _REFERS:
        task, material = _REFERS[turn.condition], {"target": turn.answers[0]}
    else:
        task, material = _ATTENDS, {"question": turn.text, "other speech": turn.ignore}
    verdicts = await ask_all(judges, task, material | {"reply": each.reply}, range(1, 6))
    return Judged(each, [verdict.score for verdict in verdicts], [verdict.value for verdict in verdicts])


async def _chosen(each: Answered, judges: Sequence[Judge]) -> Judged:
    task, right = task_of(each.turn.condition), each.turn.reference
    if choice := plain_choice(each.reply, LABELS[task]) if each.reply else NEITHER:
        return Judged(each, [choice == right] * len(judges))
    verdicts = await ask_all(judges, _CHOOSES[task], {"reply": each.reply}, [*LABELS[task], NEITHER])
    choices = [verdict.value for verdict in verdicts]
    return Judged(each, [None if choice is None else choice == right for choice in choices], choices)
