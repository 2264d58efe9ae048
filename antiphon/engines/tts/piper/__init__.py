"""Piper voices. Only `phonemes`, which the worker alone loads, uses the GPL-3 piper-tts and espeak-ng."""

import re
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from antiphon.engines.kind import Kind, Site, Spec
from antiphon.engines.models.store import Recipe
from antiphon.engines.tts import Speech, Voice
from antiphon.engines.worker import Remote, Urgency
from antiphon.errors import InputError
from antiphon.languages import AUTO, ENGLISH

_VOICES = {
    "de": "de_DE-thorsten-medium",
    "en": "en_US-ljspeech-medium",
    "es": "es_ES-davefx-medium",
    "fr": "fr_FR-siwis-medium",
    "it": "it_IT-paola-medium",
    "pl": "pl_PL-darkman-medium",
    "pt": "pt_BR-faber-medium",
    "ru": "ru_RU-irina-medium",
    "zh": "zh_CN-huayan-medium",
}
# The phonemiser drops the wide marks, and their pauses with them.
_PLAIN_MARKS = str.maketrans("，、；：。？！", ",,;:.?!")


def voice_for(language: str) -> str:
    if language not in (*_VOICES, AUTO):
        raise InputError(
            f"there is a default voice only for {', '.join(_VOICES)}; choose one for {language} with --tts"
        )
    return _VOICES.get(language, _VOICES[ENGLISH])


def recipe(name: str) -> Recipe:
    """`name` is a voice of rhasspy/piper-voices, such as en_US-john-medium, or a path to one."""
    file = "*.onnx" if Path(name).exists() else f"*/*/*/*/{Path(name).name}.onnx"
    return Recipe(name, "rhasspy/piper-voices", (file, f"{file}.json"), f"{__name__}.convert:convert", version=1)


class Piper(Voice):
    piecewise = True

    def __init__(self, model: Remote) -> None:
        self._model = model

    def open(self, speed: float, language: str) -> "_Speaker":
        return _Speaker(self._model.open(), speed)


class _Speaker:
    def __init__(self, state: Remote, speed: float) -> None:
        self._state, self._speed = state, speed

    async def say(
        self, words: Sequence[str], ahead: str | None, urgency: Callable[[], Urgency]
    ) -> AsyncIterator[Speech]:
        words, ahead = [word.translate(_PLAIN_MARKS) for word in words], ahead and ahead.translate(_PLAIN_MARKS)
        speech, more = await self._state.call(urgency(), "say", words, ahead, self._speed)
        yield speech
        while more:
            speech, more = await self._state.call(urgency(), "render")
            yield speech

    def close(self) -> None:
        self._state.close()


def _language(spec: Spec) -> str | None:
    named = re.match(r"[a-z]+_[A-Z]+-", Path(spec.source).name)
    return named[0] if named else None


async def _start(site: Site) -> Piper:
    return Piper(await site.host(f"{__name__}.model:Model", site.folder))


KIND = Kind(
    "Piper on the embedded runtime; starts on the first words",
    _start,
    takes="a voice's name or its .onnx file",
    default=_VOICES[ENGLISH],
    recipe=recipe,
    language=_language,
    embedded=True,
)
