"""The voices of the transformers library."""

import re
from pathlib import Path

from antiphon.engines.kind import Kind, Site, Spec
from antiphon.engines.models.as_published import transformers_recipe
from antiphon.engines.tts.phrases import PhraseVoice, hosted_voice

# MMS names a language by its three-letter code, and calls name it by the two-letter one where it has one.
_SHORT_CODES = {
    **{"ara": "ar", "deu": "de", "eng": "en", "fra": "fr", "hin": "hi", "ind": "id", "kor": "ko", "nld": "nl"},
    **{"pol": "pl", "por": "pt", "rus": "ru", "spa": "es", "swe": "sv", "tur": "tr", "ukr": "uk", "vie": "vi"},
}


def _language(spec: Spec) -> str | None:
    named = re.match(r"mms-tts-([a-z]{3})\b", Path(spec.source).name)
    return _SHORT_CODES.get(named[1], named[1]) if named else None


async def _start(site: Site) -> PhraseVoice:
    machine = site.machine
    return hosted_voice(await site.host(f"{__name__}.model:Model", site.folder, machine.device, machine.threads))


KIND = Kind(
    "a voice on torch that needs nothing but text, such as VITS or MMS",
    _start,
    takes="a hub name or a folder of safetensors",
    modules=["torch", "transformers"],
    extra="transformers",
    recipe=transformers_recipe,
    language=_language,
)
