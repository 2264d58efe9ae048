"""The cache of converted models. An entry appears whole, by one rename, or not at all."""

import hashlib
import logging
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from antiphon.engines.models.making import make
from antiphon.errors import ModelError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """How to get one model."""

    name: str  # as the user gave it
    repository: str  # on the Hugging Face hub, unless `name` is a path that exists
    files: tuple[str, ...]  # glob patterns, each of which must match
    converter: str  # "module:function", called with the source and an empty folder
    version: int  # of what the converter writes; a new one converts again


def prepare(recipe: Recipe, cache: Path) -> Path:
    """The folder of the converted model. The network is used only if the cache lacks it."""
    try:
        entry = cache / entry_name(recipe)
        if entry.is_dir():
            return entry
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{entry.name}.lock"):
            if not entry.is_dir():
                log.info("Preparing %s, once", recipe.name)
                _build(recipe, entry)
    except Exception as error:
        cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise ModelError(f"cannot prepare the model {recipe.name}: {cause}") from error
    return entry


def entry_name(recipe: Recipe) -> str:
    identity, path = [recipe.name, recipe.converter], Path(recipe.name)
    if path.exists():  # the user's own files may change under the same name
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        identity += [f"{file.resolve()} {file.stat().st_mtime_ns}" for file in files if file.is_file()]
    digest = hashlib.sha256("\n".join(identity).encode()).hexdigest()[:8]
    return "{}-{}-v{}".format(re.sub(r"[^\w.-]", "_", path.name), digest, recipe.version)


def _build(recipe: Recipe, entry: Path) -> None:
    draft = entry.with_name(f"{entry.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)  # left by a run that was killed
    draft.mkdir()
    try:
        make(draft, recipe.converter, recipe.name, recipe.repository, recipe.files)
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
