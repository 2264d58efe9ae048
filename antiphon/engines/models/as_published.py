"""Models that a library reads as they were published. They enter the cache too, so as to start with no network."""

import shutil
from pathlib import Path

from antiphon.engines.models.store import Recipe

KEEP = f"{__name__}:keep"
# .json, .model and .txt. Each pattern of a recipe must match, and only some tokenisers have the last two.
_SMALL_FILES = "*.[jmt][sox][odt]*"


def transformers_recipe(name: str) -> Recipe:
    return Recipe(name, name, ("config.json", "model*.safetensors", _SMALL_FILES), KEEP, version=1)


def keep(source: Path, target: Path) -> None:
    """Hard links take no room, and outlast the originals."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"), copy_function=_link, dirs_exist_ok=True)


def _link(source: str, target: str) -> None:
    try:
        Path(target).hardlink_to(Path(source).resolve())
    except OSError:  # another file system, or another user's file
        shutil.copyfile(source, target)
