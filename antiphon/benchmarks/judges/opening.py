"""From specs to judges. A judge is given as a language model is."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from antiphon.benchmarks.judges import endpoint
from antiphon.benchmarks.judges.answers import Answers
from antiphon.benchmarks.judges.judge import Judge
from antiphon.benchmarks.judges.local import Local
from antiphon.benchmarks.judges.question import Model
from antiphon.engines import catalogue
from antiphon.engines.kind import Machine, Spec
from antiphon.engines.llm import llama, openai
from antiphon.engines.pool import alone
from antiphon.errors import InputError
from antiphon.settings import PRESETS

DEFAULT_JUDGE = PRESETS["quality"]


@contextlib.asynccontextmanager
async def open_judges(
    specs: Sequence[str], machine: Machine, cache_folder: Path, seed: int
) -> AsyncIterator[list[Judge]]:
    """A local model is fetched and loaded only for an answer that `cache_folder` lacks."""
    parsed, answers = [catalogue.parse("llm", text) for text in specs], Answers(cache_folder)
    async with contextlib.AsyncExitStack() as exits:
        judges = [Judge(await exits.enter_async_context(_open(spec, machine, seed)), answers) for spec in parsed]
        names = [judge.name for judge in judges]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two judges are named {twice[0]!r}; add ,name=ANOTHER to one of their specs")
        yield judges


def _open(spec: Spec, machine: Machine, seed: int) -> contextlib.AbstractAsyncContextManager[Model]:
    if spec.kind is llama.KIND:
        return contextlib.aclosing(Local(spec, machine))
    if spec.kind not in (openai.KIND, openai.AUDIO_KIND):
        raise InputError(f"{spec.name} cannot be a judge; give a model of the kind llama, openai or openai-audio")
    start = partial(endpoint.start, seed=seed, hears=spec.kind is openai.AUDIO_KIND)
    return alone(replace(spec, kind=replace(spec.kind, start=start)), machine)
