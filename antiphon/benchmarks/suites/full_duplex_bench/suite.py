"""The suite's loader, protocol and scorer."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import soundfile
from pydantic import Field, FilePath
from tqdm import tqdm

from antiphon.audio.files import make_folder, read_audio
from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.judges import DEFAULT_JUDGE, Judge
from antiphon.benchmarks.listener import DEFAULT_LISTENER
from antiphon.benchmarks.runs import Dataset, Item, Outcome, Result, Run
from antiphon.benchmarks.scores import Scores
from antiphon.benchmarks.suite import Flags, Suite
from antiphon.benchmarks.suites.full_duplex_bench import files, layout, overlaps, starter, v1
from antiphon.benchmarks.suites.full_duplex_bench.evidence import Evidence, Transcriber
from antiphon.benchmarks.suites.full_duplex_bench.sheet import Sheet
from antiphon.benchmarks.synth import Studio
from antiphon.clients.connection import RATE
from antiphon.errors import AntiphonError, InputError

Subset = Literal[
    "pause",
    "pause-candor",
    "pause-synthetic",
    "backchannel",
    "turn-taking",
    "interruption",
    "overlap",
    "overlap-interruption",
    "overlap-backchannel",
    "overlap-side-talk",
    "overlap-background",
]


class Options(Flags):
    subset: tuple[Subset, ...] = Field((), description="run only these; may be repeated")
    prompt: str = Field("", description="the instructions of each call; without it, the server's own")


class Scoring(Flags):
    listener: str = Field(DEFAULT_LISTENER, description="the Whisper model that transcribes the outputs")
    stored: bool = Field(True, description="use the transcripts and verdicts that another scorer left")
    rules: bool = Field(True, description="label the plainest overlaps by rule, and leave the rest to the judge")
    human_timing: FilePath | None = Field(None, description=f"the benchmark's {layout.HUMAN}, for the JSD")


class FullDuplexBench(Suite):
    """Full-Duplex-Bench v1 and v1.5: pauses, backchannels, turn-taking, interruption and overlaps"""

    options: Options
    scoring: Scoring
    usual_judges = (DEFAULT_JUDGE,)

    async def load(self, data: Path | None) -> Dataset:
        self._transcriber  # noqa: B018  # a wrong --listener must not cost a run
        found = (
            Dataset(list(_items(layout.item_folders(data), data).values())) if data else starter.dataset(self._studio)
        )
        items = [item for item in found.items if self._wants(item.group)]
        not_run = {group: why for group, why in found.not_run.items() if self._wants(group)}
        for name in self.options.subset:
            if not any(group.startswith(name) for group in (*not_run, *(item.group for item in items))):
                not_run[name] = "the data has no such items"
        return Dataset(items, not_run)

    def choose(self, items: Sequence[Item]) -> list[Item]:
        self._chosen = super().choose(items)
        return self._chosen

    @contextlib.asynccontextmanager
    async def prepared(self) -> AsyncIterator[None]:
        """The starter set's speech goes into the cache first, so that making it slows no call."""
        self._unmade: dict[str, AntiphonError] = {}
        if staged := [item for item in self._chosen if not item.files]:
            async with self._studio:
                for item in tqdm(staged, "synthesising", unit="item", leave=False, delay=2):
                    try:
                        await starter.record(item, self._studio)
                    except AntiphonError as error:
                        self._unmade[item.id] = error
        yield

    async def play(self, item: Item, rig: Rig) -> Result:
        if item.id in self._unmade:
            raise self._unmade[item.id]
        folder = Path(layout.OUTPUTS, item.id)
        target = rig.out / folder
        source = item.files[layout.INPUT].parent if item.files else target
        if not item.files:
            await asyncio.to_thread(starter.write, item, await starter.record(item, self._studio), target)
        files.event_of(source, item.group)
        prefixes = ("", layout.CLEAN) if layout.is_overlap(item.group) else ("",)
        clips = [
            await asyncio.to_thread(lambda p: read_audio(source / (p + layout.INPUT)).resampled(RATE), prefix)
            for prefix in prefixes
        ]
        make_folder(target)
        for name, path in item.files.items():
            await asyncio.to_thread(shutil.copyfile, path, target / name)
        for prefix, clip in zip(prefixes, clips, strict=True):
            async with rig.call(self.options.prompt) as caller:
                first = round(await caller.say(clip) * RATE)
            reply = caller.recording()[1].samples[first : first + len(clip.samples)].clip(-1, 1)
            await asyncio.to_thread(soundfile.write, target / (prefix + layout.OUTPUT), reply, RATE, "PCM_16")
        return {"folder": folder.as_posix()}

    async def score(self, run: Run, judges: Sequence[Judge]) -> Scores:
        marked = any((run.folder / each.result["folder"] / layout.STARTER_MARK).exists() for each in run.finished)
        sheet = Sheet(judges, self.seed, starter=marked)
        if marked and not run.starter:
            sheet.notes.append("These clips are from the synthetic starter set, so no published figure applies.")
        for group, outcomes in run.groups.items():
            items = [
                Evidence(
                    each, run.folder / each.result["folder"], self._transcriber, bool(run.plan), self.scoring.stored
                )
                for each in outcomes
            ]
            if layout.is_overlap(group):
                await overlaps.score(sheet, group, items, rules=self.scoring.rules)
            elif group == "backchannel":
                await v1.listening(sheet, items, None if marked else self.scoring.human_timing)
            else:
                await (v1.pauses if group.startswith("pause") else v1.replies)(sheet, group, items)
        return sheet.scores()

    @classmethod
    def find(cls, path: Path) -> Run | None:
        folders = layout.item_folders(path)
        if not any(map(_has_output, folders)):
            return None
        outcomes = [_outcome(item, folder) for folder, item in _items(folders, path).items()]
        return Run(path, outcomes, starter=any((folder / layout.STARTER_MARK).exists() for folder in folders))

    @cached_property
    def _studio(self) -> Studio:
        return Studio.from_settings(self.settings)

    @cached_property
    def _transcriber(self) -> Transcriber:
        return Transcriber(self.scoring.listener, self.settings.machine.cache)

    def _wants(self, group: str) -> bool:
        return group.startswith(self.options.subset or "")


def _items(folders: list[Path], root: Path) -> dict[Path, Item]:
    """People's timing goes into the facts, since a run may be scored away from its data."""
    items = layout.items_in(folders, root)
    for folder, item in items.items():
        if item.group == "backchannel" and (file := layout.human_file(folder, root)):
            items[folder] = replace(item, facts={"human": files.human_timing(file, folder.name)})
    return items


def _has_output(folder: Path) -> bool:
    return (folder / layout.OUTPUT).is_file() or (folder / layout.WORDS).is_file()


def _outcome(item: Item, folder: Path) -> Outcome:
    error = None if _has_output(folder) else f"{folder}: expected {layout.OUTPUT} or {layout.WORDS} in it"
    try:
        files.event_of(folder, item.group)
    except InputError as failure:
        error = str(failure)
    return Outcome(id=item.id, group=item.group, facts=dict(item.facts), result={"folder": str(folder)}, error=error)
