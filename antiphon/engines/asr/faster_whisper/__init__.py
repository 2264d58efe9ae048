"""Whisper on CTranslate2, through faster-whisper."""

from antiphon.engines.asr.whisper import BASE
from antiphon.engines.asr.whole_clip import WholeClip
from antiphon.engines.kind import Kind, Site
from antiphon.engines.models.store import Recipe

# CTranslate2's model.bin, or safetensors without the second, fp32 copy that some checkpoints have.
_WEIGHTS = "model[.-][!f]*"


def recipe(name: str) -> Recipe:
    files = ("config.json", "tokenizer.json", _WEIGHTS, "vocab*", "*config.json")
    return Recipe(name, name, files, f"{__name__}.convert:convert", version=2)


async def _start(site: Site) -> WholeClip:
    machine, precision = site.machine, site.spec.options.get("compute_type", "auto")
    return WholeClip(
        await site.host(f"{__name__}.model:Model", site.folder, machine.device, machine.threads, precision)
    )


KIND = Kind(
    "Whisper on CTranslate2; for large models on a GPU",
    _start,
    takes="a hub name or a folder, in CTranslate2's format or of safetensors",
    default=BASE,
    options=["compute_type"],
    recipe=recipe,
)
