"""The voices of coqui-tts, which keeps its own catalogue and cache."""

import re

from antiphon.engines.kind import Kind, Site, Spec
from antiphon.engines.tts.phrases import PhraseVoice, hosted_voice


def _language(spec: Spec) -> str | None:
    named = re.match(r"tts_models/(?!multilingual/)([^/]+)/", spec.source)
    return named[1] if named else None


async def _start(site: Site) -> PhraseVoice:
    source, speaker, machine = site.spec.source, site.spec.options.get("voice"), site.machine
    return hosted_voice(await site.host(f"{__name__}.model:Model", source, speaker, machine.device, machine.threads))


KIND = Kind(
    "a Coqui model on torch, such as VITS or XTTS",
    _start,
    takes="a name from `tts --list_models`, or a folder with config.json and model.pth",
    default="tts_models/en/ljspeech/vits",
    options=["voice"],
    modules=["TTS", "torch", "torchaudio"],
    extra="coqui",
    language=_language,
)
