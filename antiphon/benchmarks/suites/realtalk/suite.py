"""The suite's loader, protocol and scorer."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from pydantic import Field, NonNegativeInt

from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.judges import DEFAULT_JUDGE, Judge
from antiphon.benchmarks.runs import Dataset, Item, Result, Run
from antiphon.benchmarks.scores import Example, Scores
from antiphon.benchmarks.suite import Flags, Suite
from antiphon.benchmarks.suites.realtalk import figures, manifest, release, slices, starter
from antiphon.benchmarks.suites.realtalk.marking import ACCURACY, CHAT, Marked, mark
from antiphon.benchmarks.suites.realtalk.protocol import Interview
from antiphon.benchmarks.suites.realtalk.utterances import Input, Task, Trial, Utterance, items
from antiphon.benchmarks.synth import Studio
from antiphon.benchmarks.together import together
from antiphon.errors import InputError
from antiphon.tables import MANIFESTS

NO_PANDA = "its classifier is an unpinned pickle that qa_metrics downloads and runs; a stand-in is given by the judge"


class Options(Flags):
    task: tuple[Task, ...] = Field((), description="run only these; intent includes the slots; may be repeated")
    input: tuple[Input, ...] = Field((), description="run only these; may be repeated")
    history: tuple[NonNegativeInt, ...] = Field(
        (), description="run the first input again with so many turns of history; may be repeated"
    )
    max_tokens: int = Field(256, ge=1, description="of each reply")
    split: str = Field("test", description="of the release")
    age_field: str = Field("", description="the field of the release that holds the speaker's age")
    region_field: str = Field("", description="the field of the release that holds the speaker's region")


class RealTalk(Suite):
    """intents, slots and chat over a recorded history, with disfluent speech"""

    options: Options
    usual_calls, commits, usual_judges = 4, True, (DEFAULT_JUDGE,)

    async def load(self, data: Path | None) -> Dataset:
        options, (utterances, not_run) = self.options, self._read(data)
        tasks, inputs = options.task or get_args(Task), options.input or get_args(Input)
        folder = (data or Path()).resolve()
        if not any(utterance.intent for utterance in utterances) and "intent" in tasks:
            not_run["Intent and slots"] = "no utterance has an intent"
        return Dataset(list(items(utterances, folder, tasks, inputs, options.history)), not_run)

    def prepared(self) -> contextlib.AbstractAsyncContextManager[object]:
        self._studio = Studio.from_settings(self.settings)
        return self._studio

    async def play(self, item: Item, rig: Rig) -> Result:
        trial = Trial.model_validate(item.facts)
        interview = Interview(trial, rig, self._studio, self.options.max_tokens)
        return await (interview.chat() if trial.task == "chat" else interview.intent())

    async def score(self, run: Run, judges: Sequence[Judge]) -> Scores:
        if not (marked := await together(mark(outcome, judges) for outcome in run.finished)):
            return Scores()
        whole = [item for item in marked if item.trial.turns is None]
        way = (self.options.input or get_args(Input))[0]
        sliced, seed = [item for item in whole if item.trial.input == way], self.seed
        tables = [*figures.by_input(whole, seed), *slices.between_inputs(whole, seed)]
        tables += slices.by_disfluency(sliced, seed)
        not_run = {"PANDA": NO_PANDA} if figures.marks(ACCURACY, marked) else {}
        for title, label in (("By age", slices.age_band), ("By region", lambda utterance: utterance.region)):
            tables += (found := list(slices.by_speaker(title, label, sliced, seed)))
            not_run |= {} if found else {title: "the data does not say this of its speakers"}
        tables += [*figures.by_history(marked, seed), figures.lapses(marked, seed)]
        return Scores(tables, [f"The slices are of {way} input."], not_run, list(_worst(run, whole)))

    def _read(self, data: Path | None) -> tuple[list[Utterance], dict[str, str]]:
        if data is None:
            return starter.read(), dict(starter.NOT_RUN)
        if (data / release.FOLDER).is_dir():
            return release.read(data, self.options.split, self.options.age_field, self.options.region_field)
        if data.is_dir() and not any((data / name).exists() for name in MANIFESTS):
            raise InputError(f"{data}: expected the release's {release.FOLDER}, or {' or '.join(MANIFESTS)}, in it")
        return manifest.read(data), {}


def _worst(run: Run, marked: Sequence[Marked]) -> Iterator[Example]:
    """Of the spoken items, five wrong intents and the five lowest chat scores."""
    spoken = [item for item in marked if item.trial.input != "text"]
    wrong = [item for item in spoken if item.marks.get(ACCURACY) == [0]]
    chats = sorted((item for item in spoken if CHAT in item.marks), key=lambda item: item.marks[CHAT])
    for item in [*wrong[:5], *chats[:5]]:
        utterance, result = item.trial.utterance, item.outcome.result
        why = f"Scored {item.marks[CHAT][0]:.1f} of 10" if CHAT in item.marks else f"The intent is {utterance.intent}"
        texts = {"Said": utterance.turn.text, "Heard": result["heard"], "Reply": result["text"]}
        yield Example(item.outcome.id, why, texts, run.recording(item.outcome, 0))
