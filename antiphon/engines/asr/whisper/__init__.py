"""Whisper on ONNX Runtime."""

from pathlib import Path

from antiphon.audio import Audio
from antiphon.engines.asr import Transcript
from antiphon.engines.models.store import Recipe
from antiphon.engines.worker import Loader, Remote, Urgency


def recipe(name: str) -> Recipe:
    files = ("model*.safetensors", "config.json", "generation_config.json", "tokenizer.json")
    return Recipe(name, name, files, f"{__name__}.convert:convert", version=2)


def loader(folder: Path) -> Loader:
    return Loader(f"{__name__}.model:Model", (folder,))


class Whisper:
    def __init__(self, model: Remote) -> None:
        self._model = model

    async def transcribe(self, audio: Audio, draft: str, urgency: Urgency) -> Transcript:
        transcript: Transcript = await self._model.call(urgency, "transcribe", audio, draft)
        return transcript
