"""Piper voices. Only `phonemes`, which the worker alone loads, uses the GPL-3 piper-tts and espeak-ng."""

from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from antiphon.engines.models.store import Recipe
from antiphon.engines.tts import Speech
from antiphon.engines.worker import Loader, Remote, Urgency


def recipe(name: str) -> Recipe:
    """`name` is a voice of rhasspy/piper-voices, such as en_US-john-medium, or a path to one."""
    file = "*.onnx" if Path(name).exists() else f"*/*/*/*/{Path(name).name}.onnx"
    return Recipe(name, "rhasspy/piper-voices", (file, f"{file}.json"), f"{__name__}.convert:convert", version=1)


def loader(folder: Path) -> Loader:
    return Loader(f"{__name__}.model:Model", (folder,))


class Piper:
    def __init__(self, model: Remote) -> None:
        self._model = model

    def open(self, speed: float) -> "_Speaker":
        return _Speaker(self._model.open(), speed)


class _Speaker:
    def __init__(self, state: Remote, speed: float) -> None:
        self._state, self._speed = state, speed

    async def say(
        self, words: Sequence[str], ahead: str | None, urgency: Callable[[], Urgency]
    ) -> AsyncIterator[Speech]:
        speech, more = await self._state.call(urgency(), "say", words, ahead, self._speed)
        yield speech
        while more:
            speech, more = await self._state.call(urgency(), "render")
            yield speech

    def close(self) -> None:
        self._state.close()
