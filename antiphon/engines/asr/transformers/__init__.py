"""The recognisers of the transformers library."""

from antiphon.engines.asr.whole_clip import WholeClip
from antiphon.engines.kind import Kind, Site
from antiphon.engines.models.as_published import transformers_recipe


async def _start(site: Site) -> WholeClip:
    return WholeClip(await site.host(f"{__name__}.model:load", site.folder, site.machine.device, site.machine.threads))


KIND = Kind(
    "a CTC or encoder-decoder recogniser on torch, such as wav2vec2",
    _start,
    takes="a hub name or a folder of safetensors",
    default="facebook/wav2vec2-base-960h",
    modules=["torch", "transformers"],
    extra="transformers",
    recipe=transformers_recipe,
)
