"""The suite's loader and protocol, and what is scored of one run or of several."""

import asyncio
import contextlib
import random
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from antiphon.audio import Audio
from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.judges import DEFAULT_JUDGE, Judge
from antiphon.benchmarks.runs import Dataset, Item, Result, Run
from antiphon.benchmarks.scores import Scores
from antiphon.benchmarks.suite import Flags, Suite
from antiphon.benchmarks.suites.mtalk import release, starter
from antiphon.benchmarks.suites.mtalk.alone import score_alone
from antiphon.benchmarks.suites.mtalk.arena import Rules, hold_arena
from antiphon.benchmarks.suites.mtalk.dialogues import PLAIN, TIERS, Script, dialogues_of
from antiphon.benchmarks.suites.mtalk.manifest import read_manifest
from antiphon.benchmarks.synth import Studio
from antiphon.clients.connection import RATE
from antiphon.errors import InputError
from antiphon.tables import MANIFESTS, SUFFIXES


class Options(Flags):
    prompt: str = Field(
        "You are a helpful voice assistant. Answer in one or two short sentences.",
        description="the system's instructions; if empty, its own apply",
    )
    max_tokens: int = Field(200, ge=1, description="of each reply")


class MTalk(Suite):
    """dialogues of several turns: an arena with Elo, and scores for noticing manner and surroundings"""

    options: Options
    scoring: Rules
    usual_calls, commits, usual_judges = 4, True, (DEFAULT_JUDGE,)

    async def load(self, data: Path | None) -> Dataset:
        self._studio = None if data else Studio.from_settings(self.settings)
        scripts = await asyncio.to_thread(_read, data) if data else starter.scripts()
        self._scripts = {script.id: script for script in scripts}
        present = {script.tier for script in scripts}
        absent: dict[str, str] = {tier: "the data has no such dialogue" for tier in TIERS if tier not in present}
        return Dataset([script.item() for script in scripts], starter.not_run(self._studio) if self._studio else absent)

    def choose(self, items: Sequence[Item]) -> list[Item]:
        """The same numbers in each tier as far as can be, and the baseline of every one."""
        numbers = sorted({item.facts["number"] for item in items})
        random.Random(self.seed).shuffle(numbers)
        chosen: set[tuple[str, str]] = set()
        for tier in TIERS:
            present = {item.facts["number"] for item in items if item.group == tier}
            for number in [number for number in numbers if number in present][: self.limit]:
                chosen |= {(tier, number), (PLAIN, number)}
        return [item for item in items if (item.group, item.facts["number"]) in chosen]

    def prepared(self) -> contextlib.AbstractAsyncContextManager[object]:
        return self._studio or contextlib.nullcontext()

    async def play(self, item: Item, rig: Rig) -> Result:
        script = self._scripts[item.id]
        clips, questions, replies = await self._clips(script), [], []
        async with rig.talk(self.options.prompt, max_tokens=self.options.max_tokens) as talk:
            answers = [await talk.ask(clip) for clip in clips]
        for turn, (line, clip, answer) in enumerate(zip(script.questions, clips, answers, strict=True), 1):
            text = line.text or await asyncio.to_thread(rig.server.transcribe, clip)
            questions.append({"text": text, "file": await rig.save(f"question {turn}", clip)})
            file = await rig.save(f"reply {turn}", answer.audio) if answer.audio.seconds else None
            replies.append(answer.as_result() | {"file": file})
        return {"questions": questions, "replies": replies}

    async def score(self, run: Run, judges: Sequence[Judge]) -> Scores:
        dialogues = dialogues_of([run])
        scores = await score_alone(dialogues, judges, self.seed)
        if len({dialogue.system for dialogue in dialogues}) < 2:
            return scores
        arena = await hold_arena(dialogues, judges, self.scoring, self.seed)
        return Scores([*arena.tables, *scores.tables], arena.notes, {**arena.not_run, **scores.not_run}, scores.worst)

    async def compare(self, runs: Sequence[Run], judges: Sequence[Judge]) -> Scores:
        return await hold_arena(dialogues_of(runs), judges, self.scoring, self.seed)

    @classmethod
    def find(cls, path: Path) -> Run | None:
        outcomes = [outcome for script in release.read_release(path) for outcome in script.outcomes()]
        return Run(path if path.is_dir() else path.parent, outcomes) if outcomes else None

    async def _clips(self, script: Script) -> list[Audio]:
        if self._studio:
            clips = [(await self._studio.make(cue)).audio for cue in starter.cues(script, self.seed)]
        else:
            clips = [audio for line in script.questions if (audio := await asyncio.to_thread(line.audio))]
        return [await asyncio.to_thread(clip.resampled, RATE) for clip in clips]


def _read(data: Path) -> list[Script]:
    if data.suffix.lower() in SUFFIXES or any((data / name).exists() for name in MANIFESTS):
        return read_manifest(data)
    if scripts := release.read_release(data):
        return scripts
    raise InputError(f"{data}: expected {', '.join(MANIFESTS)}, or the release: {release.EXPECTED}")
