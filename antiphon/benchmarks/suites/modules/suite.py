"""The suite's loader, protocol and scorer."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path

from pydantic import Field

from antiphon.audio.hops import RATE
from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.runs import Dataset, Item, Result, Run
from antiphon.benchmarks.scores import Example, Scores
from antiphon.benchmarks.suite import Flags, Suite
from antiphon.benchmarks.suites.modules import corpus, rhythm, sources, starter, trials
from antiphon.benchmarks.suites.modules.corpus import Facts
from antiphon.benchmarks.suites.modules.figures import Scorer, rates
from antiphon.benchmarks.suites.modules.protocol import Lineup
from antiphon.benchmarks.suites.modules.results import Tried
from antiphon.benchmarks.synth import Cue, Studio
from antiphon.metrics.quality import QualityOptions
from antiphon.metrics.quality.assessment import JUDGE

_NO_CLOCK = "the data does not place the utterances in time"
_DUPLEX = "it takes turns by itself; call it with a suite such as turns"


class Options(Flags):
    max_tokens: int = Field(100, ge=1, description="of each reply")


class Scoring(Flags):
    heard_by: tuple[str, ...] = Field((), description=f"Whisper model that checks the voices, in place of {JUDGE}")
    utmos: str = Field("", description="folder or OWNER/NAME:TAG of UTMOS")
    ssqa: str = Field("", description="folder or OWNER/NAME:TAG of SSQA")
    dialogue_model: str = Field("", description="in place of DialoGPT")


class Modules(Suite):
    """compares recognisers, language models and voices on recorded calls, with no server"""

    options: Options
    scoring: Scoring
    needs_server = False

    @property
    def items_at_once(self) -> int:
        return 1  # the engines are timed

    async def load(self, data: Path | None) -> Dataset:
        calls, language = sources.read(data) if data else starter.read(), self.settings.language
        return Dataset([item for call, said in calls.items() for item in corpus.items(call, said, language)])

    @contextlib.asynccontextmanager
    async def prepared(self) -> AsyncIterator[None]:
        self._studio, self._lineup = Studio.from_settings(self.settings), Lineup(self.settings, self.options.max_tokens)
        async with self._studio, self._lineup.loaded():
            yield

    async def play(self, item: Item, rig: Rig) -> Result:
        facts = Facts.model_validate(item.facts)
        if item.files:
            audio = await asyncio.to_thread(trials.cut, item.files["audio"], facts)
        else:  # not checked, since remaking a clip until one recogniser understood it would favour that one
            cue = Cue(facts.text, voice=facts.voice, language="en", checked=False)
            audio = (await self._studio.make(cue)).audio.resampled(RATE)
        return (await self._lineup.try_on(facts, audio, rig)).model_dump()

    async def score(self, run: Run, judges: Sequence[Judge]) -> Scores:
        facts = [Facts.model_validate(outcome.facts) for outcome in run.finished]
        if not (tried := [Tried.model_validate(outcome.result) for outcome in run.finished]):
            return Scores()
        flags, cache = self.scoring, self.settings.machine.cache
        options = QualityOptions(flags.heard_by, flags.utmos, flags.ssqa, flags.dialogue_model, cache)
        scorer = Scorer(run.folder, facts, tried, options, self.seed)
        tables = await asyncio.to_thread(scorer.tables)
        not_run = scorer.not_run | dict.fromkeys(tried[0].duplex, _DUPLEX)
        if calls := {each.call: each.rhythm for each in facts if each.rhythm and each.rhythm.seconds}:
            tables.append(rhythm.table(list(calls.values()), self.seed))
        else:
            not_run[rhythm.TITLE] = _NO_CLOCK
        ranked = sorted(_misheard(run, facts, tried), key=lambda pair: -pair[0])
        return Scores(tables, not_run=not_run, worst=[example for _, example in ranked[:10]])


def _misheard(run: Run, facts: Sequence[Facts], tried: Sequence[Tried]) -> Iterator[tuple[float, Example]]:
    for outcome, said, made in zip(run.finished, facts, tried, strict=True):
        errors = (rates(said.text, heard.text, made.language) for heard in made.transcripts.values())
        wer = max((by_words for by_words, _ in filter(None, errors)), default=0)
        texts = {name: output.text for name, output in [*made.transcripts.items(), *made.replies.items()]}
        voice = next(filter(None, made.voices.values()), None)
        audio = [run.folder / made.file, run.folder / voice.file] if voice else []
        if wer:
            yield wer, Example(outcome.id, f"WER of up to {wer:.0f}%", {"Said": said.text} | texts, audio)
