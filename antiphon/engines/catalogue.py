"""From the names that a user chose to engines that are loaded and warm."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from antiphon.engines import Engines
from antiphon.engines.asr import whisper
from antiphon.engines.llm import llama
from antiphon.engines.models.store import prepare
from antiphon.engines.tts import Voice, piper
from antiphon.engines.turn import TurnDetector, head, smart_turn
from antiphon.engines.vad.silero import Silero
from antiphon.engines.worker import Loader, Worker
from antiphon.errors import InputError

Models = dict[str, Loader]


@dataclass(frozen=True)
class Choice:
    asr: str
    turn: str
    llm: str
    tts: str
    history_tokens: int
    cache: Path


def pull(choice: Choice) -> Models:
    """Download and convert whatever the cache lacks."""
    turn, _, source = choice.turn.partition(":")
    if turn not in ("head", "smart-turn") and choice.turn != "silence":
        raise InputError(
            f"unknown turn engine {choice.turn!r}; choose head, head:PATH, smart-turn, smart-turn:PATH or silence"
        )
    models = {
        "asr": whisper.loader(prepare(whisper.recipe(choice.asr), choice.cache)),
        "llm": llama.loader(prepare(llama.recipe(choice.llm), choice.cache), choice.history_tokens),
        "tts": piper.loader(prepare(piper.recipe(choice.tts), choice.cache)),
    }
    if turn == "smart-turn":
        models["turn"] = smart_turn.loader(prepare(smart_turn.recipe(source or smart_turn.REPOSITORY), choice.cache))
    elif turn == "head" and Path(choice.asr).name != Path(head.RECOGNISER).name:
        models["turn"] = whisper.loader(prepare(whisper.recipe(head.RECOGNISER), choice.cache))
    return models


@contextlib.asynccontextmanager
async def running(choice: Choice, models: Models, threads: int | None) -> AsyncIterator[Engines]:
    async with Worker(models, threads) as worker:
        turn: TurnDetector | None = None
        kind, _, source = choice.turn.partition(":")
        if kind == "head":
            weights = head.Weights.load(Path(source) if source else head.BUILT_IN)
            turn = head.Head(weights, whisper.Whisper(worker.remote("turn")) if "turn" in models else None)
        elif "turn" in models:
            turn = smart_turn.SmartTurn(worker.remote("turn"))
        yield Engines(
            Silero(),
            whisper.Whisper(worker.remote("asr")),
            turn,
            llama.Llama(worker.remote("llm")),
            piper.Piper(worker.remote("tts")),
        )


@contextlib.asynccontextmanager
async def voice_alone(name: str, cache: Path) -> AsyncIterator[Voice]:
    async with Worker({"tts": piper.loader(prepare(piper.recipe(name), cache))}) as worker:
        yield piper.Piper(worker.remote("tts"))
