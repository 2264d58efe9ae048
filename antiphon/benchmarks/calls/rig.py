"""All that a protocol is given for one item: its audio, calls that record themselves, and a place for files."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import soundfile

from antiphon.audio import Audio
from antiphon.audio.files import make_folder, read_audio
from antiphon.benchmarks.calls.keeping import keep
from antiphon.benchmarks.calls.server import SETTLE_S, Server
from antiphon.benchmarks.calls.talk import Reply, Talk
from antiphon.benchmarks.runs import Call, Item, file_name
from antiphon.clients.caller import Caller
from antiphon.clients.conditions import IDEAL, Conditions
from antiphon.clients.connection import RATE

_LONGEST_GREETING_S = 40
_BETWEEN_CALLS_S = 1.0  # for the server to finish its work before the next call is timed


class Rig:
    """Load the audio before the call, whose clock does not wait. In a call, await anything else by `Caller.during`."""

    def __init__(self, server: Server | None, item: Item, out: Path) -> None:
        self.out = out  # the run's folder
        self.calls: list[Call] = []  # in the order that they ended
        self._places: WeakKeyDictionary[Caller, int] = WeakKeyDictionary()
        self._server, self._item = server, item

    @property
    def server(self) -> Server:
        if self._server is None:
            raise TypeError("a suite that places calls must leave needs_server true")
        return self._server

    def place_of(self, caller: Caller) -> int:
        """Of a call that has ended, for `Run.recording`."""
        return self._places[caller]

    async def audio(self, name: str) -> Audio:
        """One of the item's files, at the rate of a call."""
        return await asyncio.to_thread(lambda: read_audio(self._item.files[name]).resampled(RATE))

    async def save(self, name: str, audio: Audio) -> str:
        """Keep a clip, such as a reply for a judge to hear. Returns its path relative to the run's folder."""
        path = Path("audio", f"{file_name(f'{self._item.id} {name}')}.wav")
        make_folder(self.out / path.parent)
        await asyncio.to_thread(soundfile.write, self.out / path, audio.samples.clip(-1, 1), audio.rate, "PCM_16")
        return path.as_posix()

    @contextlib.asynccontextmanager
    async def call(self, instructions: str = "", conditions: Conditions = IDEAL) -> AsyncIterator[Caller]:
        """A call in which the server detects the turns, after any greeting. With no instructions, its own apply."""
        async with self._recorded({"instructions": instructions} if instructions else {}, conditions, None) as caller:
            await _settle(caller)
            yield caller
        await asyncio.sleep(_BETWEEN_CALLS_S)

    @contextlib.asynccontextmanager
    async def talk(
        self, instructions: str = "", *, spoken: bool = True, max_tokens: int | None = None, language: str | None = None
    ) -> AsyncIterator[Talk]:
        """A call for content. `spoken=False` asks for replies as text; `language` is the code of the user's speech."""
        wishes: dict[str, Any] = {"output_modalities": ["audio" if spoken else "text"]}
        wishes |= {"max_output_tokens": max_tokens} if max_tokens else {}
        # Some servers transcribe only when asked to, and this is the name that they all know.
        hearing: dict[str, Any] = {
            "transcription": {"model": "whisper-1"} | ({"language": language} if language else {})
        }
        hearing |= {"turn_detection": None} if self.server.system.commits else {}
        session = wishes | {"audio": {"input": hearing}} | ({"instructions": instructions} if instructions else {})
        replies: list[Reply] = []
        async with self._recorded(session, IDEAL, replies) as caller:
            if self.server.greets:
                await _settle(caller)
            yield Talk(caller, self.server, wishes, replies)

    @contextlib.asynccontextmanager
    async def _recorded(
        self, session: dict[str, Any], conditions: Conditions, replies: list[Reply] | None
    ) -> AsyncIterator[Caller]:
        caller = None
        try:
            async with self.server.call(session, conditions) as caller:
                yield caller
        finally:
            if caller and caller.now:
                self.calls.append(await asyncio.to_thread(keep, caller, replies, self.out, file_name(self._item.id)))
                self._places[caller] = len(self.calls) - 1


async def _settle(caller: Caller) -> None:
    await caller.wait(SETTLE_S)
    await caller.hear_out(_LONGEST_GREETING_S)
