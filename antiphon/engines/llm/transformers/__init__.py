"""Any chat model that transformers runs, each call with a cache that it keeps across turns."""

from antiphon.engines.kind import Kind, Site
from antiphon.engines.llm.stepwise import Stepwise
from antiphon.engines.models.as_published import transformers_recipe


async def _start(site: Site) -> Stepwise:
    return Stepwise(await site.host(f"{__name__}.model:load", site.folder, site.machine))


KIND = Kind(
    "a chat model on transformers and torch",
    _start,
    takes="a hub name or a folder of safetensors",
    modules=("torch", "transformers"),
    extra="transformers",
    recipe=transformers_recipe,
)
