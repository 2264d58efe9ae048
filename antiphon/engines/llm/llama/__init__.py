"""Chat models of the Llama family on ONNX Runtime, each call with a cache that it keeps across turns."""

from antiphon.engines.kind import Kind, Site
from antiphon.engines.llm.stepwise import Stepwise
from antiphon.engines.models.store import Recipe


def recipe(name: str) -> Recipe:
    files = ("model*.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json")
    return Recipe(name, name, files, f"{__name__}.convert:convert", version=1)


async def _start(site: Site) -> Stepwise:
    return Stepwise(await site.host(f"{__name__}.model:load", site.folder, site.machine.history_tokens))


KIND = Kind(
    "a Llama, Qwen2 or Qwen3 chat model on the embedded runtime, at four bits",
    _start,
    takes="a hub name or a folder of safetensors",
    recipe=recipe,
    embedded=True,
)
