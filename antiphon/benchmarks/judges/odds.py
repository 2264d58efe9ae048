"""How likely a model is to give each of the allowed verdicts."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from antiphon.benchmarks.judges.prompt import messages
from antiphon.benchmarks.judges.question import Question
from antiphon.engines.llm.stepwise.chat import Model
from antiphon.engines.llm.stepwise.steps import Cache
from antiphon.errors import EngineError

TASKS_KEPT = 3  # a suite may take turns between a few
LEAD_IN = "Verdict:"


class Reader:
    def __init__(self, model: Model) -> None:
        self._template, self._context = model.template, model.context
        self._cache_for = lru_cache(TASKS_KEPT)(lambda _task: model.new_cache())

    def odds(self, question: Question) -> dict[str, float]:
        template = self._template
        prompt = template.tokens(messages(question, f"Answer with one of: {', '.join(question.labels)}."))
        endings = {label: prompt + template.encode(f"{LEAD_IN} {label}") for label in question.labels}
        if (longest := max(map(len, endings.values()))) > self._context:
            raise EngineError(f"the question takes {longest} tokens, and the judge has room for {self._context}")
        return _split(self._cache_for(question.task), endings, len(prompt))


def _split(cache: Cache, endings: dict[str, list[int]], place: int) -> dict[str, float]:
    """The odds of token sequences that are the same up to `place`. The model is run only where they part."""
    if len(endings) == 1:
        return dict.fromkeys(endings, 1.0)
    branches: defaultdict[int | None, dict[str, list[int]]] = defaultdict(dict)
    for label, tokens in endings.items():
        branches[tokens[place] if place < len(tokens) else None][label] = tokens
    if list(branches) == [None]:
        raise EngineError(f"the judge cannot tell these verdicts apart: {', '.join(endings)}")
    weights = dict.fromkeys(branches, 1.0)
    if len(branches) > 1:
        while (logits := cache.read(next(iter(endings.values()))[:place])) is None:
            pass
        chances = softmax(logits.astype(np.float64))
        going_on = {token: float(chances[token]) for token in branches if token is not None}
        # "1" ends where "10" goes on, and has all that the others leave.
        weights = {
            token: max(0, 1 - sum(going_on.values())) if token is None else going_on[token] for token in branches
        }
    odds = {
        label: weights[token] / sum(weights.values()) * share
        for token, branch in branches.items()
        for label, share in _split(cache, branch, place + 1).items()
    }
    return {label: odds[label] for label in endings}
