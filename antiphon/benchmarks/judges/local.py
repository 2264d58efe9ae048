"""A judge on the embedded runtime. It writes nothing: its verdict is read from its logits."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from antiphon.benchmarks.judges.odds import Reader
from antiphon.benchmarks.judges.question import Answer, Question
from antiphon.engines.kind import Machine, Spec
from antiphon.engines.llm import llama
from antiphon.engines.llm.llama.model import load
from antiphon.engines.models import runtime
from antiphon.engines.models.store import entry_name, prepare
from antiphon.errors import ModelError, describe


class Local:
    hears = False
    room = 6000  # a byte is at most one token

    def __init__(self, spec: Spec, machine: Machine) -> None:
        self._recipe, self._machine = llama.recipe(spec.source), machine
        self.name, self.identity = spec.name, entry_name(self._recipe)  # it draws nothing at random, so has no seed
        self._thread = ThreadPoolExecutor(1)
        self._loading: asyncio.Future[Reader] | None = None

    async def answer(self, question: Question) -> Answer:
        loop = asyncio.get_running_loop()
        self._loading = self._loading or loop.run_in_executor(self._thread, self._load)
        reader = await asyncio.shield(self._loading)
        odds = await loop.run_in_executor(self._thread, reader.odds, question)
        raw = ", ".join(f"{label}: {share:.0%}" for label, share in odds.items())
        return Answer(max(odds, key=odds.__getitem__), raw, odds)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)
        self._loading = None

    def _load(self) -> Reader:
        folder = prepare(self._recipe, self._machine.cache)
        runtime.use_threads(self._machine.threads)
        try:
            return Reader(load(folder, self._machine.history_tokens))
        except Exception as error:
            raise ModelError(f"cannot load the judge {self.name}: {describe(error)}") from error
