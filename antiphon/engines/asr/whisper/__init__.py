"""Whisper on ONNX Runtime."""

from dataclasses import replace
from pathlib import Path

from antiphon.audio import Audio
from antiphon.engines.asr import Recogniser, Transcript
from antiphon.engines.kind import Kind, Site
from antiphon.engines.models.store import Recipe
from antiphon.engines.worker import Remote, Urgency

BASE = "openai/whisper-base"
MODEL = f"{__name__}.model:Model"


def recipe(name: str) -> Recipe:
    files = ("model*.safetensors", "config.json", "generation_config.json", "tokenizer.json")
    return Recipe(name, name, files, f"{__name__}.convert:convert", version=2)


class Whisper(Recogniser):
    streams = True

    def __init__(self, model: Remote, name: str) -> None:
        self._model, self._is_base = model, is_base(name)

    async def transcribe(self, audio: Audio, draft: str, urgency: Urgency, language: str | None) -> Transcript:
        hurried = urgency is not Urgency.SPARE
        transcript: Transcript = await self._model.call(urgency, "transcribe", audio, draft, language, hurried)
        return transcript if self._is_base else replace(transcript, ending=None)


def is_base(name: str) -> bool:
    """The turn head reads the states of this model alone."""
    return Path(name).name == Path(BASE).name


async def _start(site: Site) -> Whisper:
    return Whisper(await site.host(MODEL, site.folder), site.spec.source)


KIND = Kind(
    "Whisper on the embedded runtime; the quickest on a CPU",
    _start,
    takes="a hub name or a folder of safetensors",
    default=BASE,
    recipe=recipe,
    embedded=True,
)
