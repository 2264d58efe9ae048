"""A model as suites use it: its answers are kept, and every outcome is counted."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from antiphon.benchmarks.judges.answers import Answers
from antiphon.benchmarks.judges.prompt import fitted
from antiphon.benchmarks.judges.question import Answer, Material, Model, Question, Value, Verdict, digest
from antiphon.errors import EngineError, InputError

LEAST_ODDS = 1e-9


@dataclass
class Tally:
    """Each of the others is a part of `asked`."""

    asked: int = 0
    cached: int = 0
    unparsable: int = 0
    failed: int = 0
    shortened: int = 0


class Judge:
    def __init__(self, model: Model, answers: Answers, on_verdict: Callable[[], object] = lambda: None) -> None:
        self.name, self.hears, self.tally = model.name, model.hears, Tally()
        self._model, self._answers, self._on_verdict = model, answers, on_verdict
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def apart(self, on_verdict: Callable[[], object] = lambda: None) -> "Judge":
        """The same judge with a tally of its own."""
        return Judge(self._model, self._answers, on_verdict)

    async def ask(
        self, task: str, material: Material, allowed: Sequence[Value], *, calibrated: bool = False
    ) -> Verdict[Value]:
        """One verdict from `allowed`: labels, or a range such as `range(1, 6)`. Any number may be asked at once.

        `task` is trusted and `material` is not, so all that comes from a data set or a reply belongs in the material.
        Open the task with the question in one sentence: that paragraph is said again after the material. Put the scale
        in later paragraphs, which a local model reads only once for all questions with that task.

        `calibrated` takes out a local model's liking for a label, as shown on empty material. Ask for it where empty
        material favours no label, as between two replies; not where it would rightly get "None" or the lowest score.
        """
        values = {str(value): value for value in allowed}
        if isinstance(allowed, str) or len({label.casefold() for label in values if label}) < max(2, len(allowed)):
            raise ValueError("a judge needs two or more different verdicts to choose from")
        if not self.hears and not all(isinstance(piece, str) for piece in material.values()):
            raise InputError(f"the judge {self.name} cannot hear; one that can is given as openai-audio:URL")
        shown = fitted(material, self._model.room)
        shortened = shown != dict(material)
        self.tally.asked += 1
        self.tally.shortened += shortened
        question = Question(task.strip(), shown, tuple(values))
        try:
            answer, cached = await self._answer(question)
            if calibrated and answer.odds:
                empty, _ = await self._answer(replace(question, material=dict.fromkeys(material, "")))
                answer = _against(answer, empty)
        except EngineError as error:
            self.tally.failed += 1
            return Verdict("failed", None, str(error), shortened=shortened)
        finally:
            self._on_verdict()
        self.tally.cached += cached
        if answer.label is None:
            self.tally.unparsable += 1
            return Verdict("unparsable", None, answer.raw, shortened=shortened)
        odds = {value: (answer.odds or {answer.label: 1.0}).get(label, 0.0) for label, value in values.items()}
        return Verdict("answered", values[answer.label], answer.raw, odds, shortened)

    async def _answer(self, question: Question) -> tuple[Answer, bool]:
        """And whether it was in the cache."""
        key = digest([self._model.identity, await asyncio.to_thread(question.digest)])
        async with self._asking.setdefault(key, asyncio.Lock()):  # the same question twice at once is paid for once
            if answer := await asyncio.to_thread(self._answers.get, key):
                return answer, True
            answer = await self._model.answer(question)
            await asyncio.to_thread(self._answers.put, key, answer)
            return answer, False


def _against(answer: Answer, empty: Answer) -> Answer:
    gains = {label: odds / max(empty.odds[label], LEAST_ODDS) for label, odds in answer.odds.items()}
    odds = {label: gain / sum(gains.values()) for label, gain in gains.items()}
    return Answer(max(odds, key=odds.__getitem__), f"{answer.raw}; on empty material, {empty.raw}", odds)
