"""The cache of converted models. An entry appears whole, by one rename, or not at all."""

import hashlib
import logging
import pkgutil
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from filelock import FileLock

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
    entry = cache / _entry_name(recipe)
    if entry.is_dir():
        return entry
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{entry.name}.lock"):
            if not entry.is_dir():
                log.info("Preparing %s, once", recipe.name)
                _build(recipe, _fetch(recipe), entry)
    except Exception as error:
        cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise ModelError(f"cannot prepare the model {recipe.name}: {cause}") from error
    return entry


def _entry_name(recipe: Recipe) -> str:
    identity, path = [recipe.name, recipe.converter], Path(recipe.name)
    if path.exists():  # the user's own files may change under the same name
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        identity += [f"{file.resolve()} {file.stat().st_mtime_ns}" for file in files if file.is_file()]
    digest = hashlib.sha256("\n".join(identity).encode()).hexdigest()[:8]
    return "{}-{}-v{}".format(re.sub(r"[^\w.-]", "_", path.name), digest, recipe.version)


def _fetch(recipe: Recipe) -> Path:
    if Path(recipe.name).is_file():
        return Path(recipe.name)
    folder = Path(recipe.name) if Path(recipe.name).is_dir() else _download(recipe)
    for pattern in recipe.files:
        if not any(folder.glob(pattern)):
            raise ModelError(f"it has no {pattern}")
    return folder


def _download(recipe: Recipe) -> Path:
    # Imported here because a warm start has no use for it.
    from huggingface_hub import errors, snapshot_download

    try:
        return Path(snapshot_download(recipe.repository, allow_patterns=list(recipe.files)))
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError("no such path, and no such public model on the Hugging Face hub") from error
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
        raise ModelError(
            f"no such path, and the Hugging Face hub did not serve it ({error.__cause__ or error})"
        ) from error


def _build(recipe: Recipe, source: Path, entry: Path) -> None:
    draft = entry.with_name(f"{entry.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    # In a process of its own, so that the server keeps neither the memory nor the libraries.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(_convert, recipe, source, draft).result()
    draft.rename(entry)


def _convert(recipe: Recipe, source: Path, draft: Path) -> None:
    if source.is_dir() and recipe.files[0].endswith(".onnx"):
        source = next(source.glob(recipe.files[0]))
    pkgutil.resolve_name(recipe.converter)(source, draft)
