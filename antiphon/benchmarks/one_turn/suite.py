"""The protocol: a fresh call for each turn, whose reply is kept with the server's own transcript."""

import contextlib
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path

from pydantic import Field
from tqdm import tqdm

from antiphon.audio import Audio
from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.grouping import grouped
from antiphon.benchmarks.one_turn.turn import Turn
from antiphon.benchmarks.runs import Dataset, Item, Result
from antiphon.benchmarks.runs.items import digest
from antiphon.benchmarks.suite import Flags, Suite
from antiphon.benchmarks.synth import Cue, Studio
from antiphon.errors import AntiphonError, InputError


class TurnOptions(Flags):
    condition: tuple[str, ...] = Field((), description="run only these; may be repeated")
    max_tokens: int = Field(256, ge=1, description="of each reply")
    text_replies: bool = Field(False, description="ask for replies as text, which leaves no turn-taking to report")


class OneTurn(Suite):
    options: TurnOptions
    usual_calls, commits = 4, True

    @abstractmethod
    def listed(self, data: Path) -> Dataset:
        """The items of a manifest."""

    @abstractmethod
    def starter(self) -> tuple[Iterable[tuple[Turn, Cue | None]], dict[str, str]]:
        """Each turn with its cue, or None if it is typed; and the conditions that no cue can describe, with why."""

    async def load(self, data: Path | None) -> Dataset:
        self._cues: dict[str, Cue] = {}
        self._clips: dict[str, Audio | AntiphonError] = {}
        self._studio = Studio.from_settings(self.settings)
        whole = self.listed(data) if data else self._speakable()
        known = dict.fromkeys([*(item.facts["condition"] for item in whole.items), *whole.not_run])
        wanted = self.options.condition or known
        if unknown := [name for name in wanted if name not in known]:
            raise InputError(f"--condition: there is no {unknown[0]!r}; choose from {', '.join(known)}")
        items = [item for item in whole.items if item.facts["condition"] in wanted]
        return Dataset(items, {name: why for name, why in whole.not_run.items() if name in wanted})

    def choose(self, items: Sequence[Item]) -> list[Item]:
        """By the text and not by its place, so that pairs survive where a condition lacks a clip."""
        shuffled = sorted(items, key=lambda item: digest([self.seed, item.facts["text_id"]]))
        groups = grouped(shuffled, lambda item: item.group)
        chosen = {item.id for group in groups.values() for item in group[: self.limit]}
        self._cues = {item_id: cue for item_id, cue in self._cues.items() if item_id in chosen}
        return [item for item in items if item.id in chosen]

    @contextlib.asynccontextmanager
    async def prepared(self) -> AsyncIterator[None]:
        """All speech is made before the first call, which would otherwise share the processor with it."""
        async with self._studio as studio:
            for item_id, cue in tqdm(self._cues.items(), desc="synthesising", unit="clip", disable=not self._cues):
                try:
                    self._clips[item_id] = (await studio.make(cue)).audio
                except AntiphonError as error:
                    self._clips[item_id] = error
        yield

    async def play(self, item: Item, rig: Rig) -> Result:
        turn, options = Turn(**item.facts), self.options
        clip = await rig.audio("turn") if item.files else self._clips.get(item.id)
        if isinstance(clip, AntiphonError):
            raise clip
        async with rig.talk(
            spoken=not options.text_replies, max_tokens=options.max_tokens, language=turn.language
        ) as talk:
            return (await talk.ask(clip, turn.text if clip is None else "")).as_result()

    def _speakable(self) -> Dataset:
        turns, not_run = self.starter()
        items = []
        for turn, cue in turns:
            if cue and (reason := self._studio.cannot(cue)):
                not_run[turn.condition] = reason
                continue
            items.append(turn.item())
            if cue:
                self._cues[items[-1].id] = cue
        return Dataset(items, not_run)
