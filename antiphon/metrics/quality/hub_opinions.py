"""UTMOS and SSQA, which are published as `torch.hub` repositories."""

import contextlib
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants

from antiphon.errors import ModelError, describe
from antiphon.metrics.quality.clips import mean_over_turns
from antiphon.metrics.quality.turns import Turn


def rate_utmos(recording: Path, replies: Sequence[Turn], source: str) -> list[float]:
    sys.meta_path.insert(0, _OwnSpeechmos())
    model = _load(source, "utmos22_strong")
    return mean_over_turns(recording, replies, lambda clip: [float(model(torch.tensor(clip.samples)[None], clip.rate))])


def rate_ssqa(recording: Path, replies: Sequence[Turn], source: str) -> list[float]:
    model = _load(source, "default")
    return mean_over_turns(recording, replies, lambda clip: [float(model.predict(wav=torch.tensor(clip.samples)))])


class _OwnSpeechmos:
    """Finds UTMOS's `speechmos` in its repository, which `torch.hub` puts first on the path.

    Python would prefer the installed package of that name to a folder without an `__init__.py`.
    """

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, sys.path[:1]) if name == "speechmos" else None


def _load(source: str, entry: str) -> Any:
    local = Path(source).is_dir()
    if not local and not re.fullmatch(r"[\w-]+/[\w.-]+:\S+", source):
        raise ModelError(f"{source} is neither a folder nor a repository written as OWNER/NAME:TAG")
    if not local and constants.HF_HUB_OFFLINE and not Path(torch.hub.get_dir(), re.sub("[/:]", "_", source)).is_dir():
        raise ModelError(f"{source} has not been downloaded, and downloads are off")
    torch.set_grad_enabled(False)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # the command's output may be JSON
            return torch.hub.load(source, entry, source="local" if local else "github", trust_repo=True, verbose=False)
    except Exception as error:
        raise ModelError(f"cannot load {source}: {describe(error)}") from error
