"""What a loader returns."""

import functools
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Result = dict[str, Any]  # anything that JSON can hold


@dataclass(frozen=True)
class Item:
    """The unit that is played, kept, and never played again."""

    id: str  # any text, unique in the suite
    group: str = ""  # a subset or condition; --limit applies to each
    files: Mapping[str, Path] = field(default_factory=dict)  # all that it reads, by names of the suite's choosing
    facts: Mapping[str, Any] = field(default_factory=dict)  # texts and labels, as JSON; the scorer gets them back

    def digest_of_files(self) -> str:
        return digest({name: _digest_of_file(path) for name, path in self.files.items()})


@dataclass(frozen=True)
class Dataset:
    items: Sequence[Item]
    not_run: Mapping[str, str] = field(default_factory=dict)  # conditions that it lacks, and why


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_name(text: str) -> str:
    """Safe on any file system, and different for different texts, even where case is ignored."""
    return f"{re.sub(r'[^a-zA-Z0-9]+', '-', text)[:60].strip('-') or 'item'}-{digest(text)[:10]}"


def _digest_of_file(path: Path) -> str | None:
    try:
        return _digest_of_content(path, path.stat().st_mtime_ns)
    except (OSError, ValueError):  # playing the item will say what is wrong
        return None


@functools.lru_cache(maxsize=256)  # many items may lie in one long recording
def _digest_of_content(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
