"""Kokoro on ONNX Runtime. Only `phonemes`, which the worker alone loads, uses the GPL-3 piper-tts and espeak-ng."""

from pathlib import Path

from antiphon.engines.kind import Kind, Site, Spec
from antiphon.engines.models.as_published import KEEP
from antiphon.engines.models.store import Recipe
from antiphon.engines.tts.phrases import PhraseVoice, hosted_voice
from antiphon.errors import InputError

USUAL_VOICE = "af_heart"
# By the first letter of a voice's name, as espeak-ng calls them. Japanese and Chinese need other phonemisers.
ACCENTS = {"a": "en-us", "b": "en", "e": "es", "f": "fr", "h": "hi", "i": "it", "p": "pt-br"}


def recipe(name: str) -> Recipe:
    return Recipe(name, name, ("tokenizer.json", "onnx/model.onnx", "voices/*.bin"), KEEP, version=1)


def _voice(spec: Spec) -> str:
    return spec.options.get("voice", USUAL_VOICE)


def _accent(spec: Spec) -> str | None:
    return ACCENTS.get(_voice(spec)[:1])


async def _start(site: Site) -> PhraseVoice:
    # A folder may have gained voices since it entered the cache.
    folder = Path(site.spec.source) if Path(site.spec.source).is_dir() else site.folder
    voices = {path.stem: path for path in sorted(folder.glob("voices/*.bin")) if path.stem[0] in ACCENTS}
    if (voice := _voice(site.spec)) not in voices:
        raise InputError(f"it cannot speak as {voice!r}; its voices are {', '.join(voices)}")
    return hosted_voice(await site.host(f"{__name__}.model:Model", site.folder, voices[voice], _accent(site.spec)))


KIND = Kind(
    "Kokoro on ONNX Runtime; more natural than Piper, and much slower",
    _start,
    takes="a hub name, or a folder laid out like the default",
    default="onnx-community/Kokoro-82M-v1.0-ONNX",
    options=["voice"],
    recipe=recipe,
    language=_accent,
)
