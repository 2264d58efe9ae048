"""The folder that an export goes to. It is new, for its owner only, and appears whole or not at all."""

import contextlib
import fcntl
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from antiphon.errors import InputError
from antiphon.printable import printable

log = logging.getLogger(__name__)

MANIFEST = ".antiphon-export"
_PARTIAL = ".antiphon-partial-"
_NAMED_CALLS = 3


@dataclass(frozen=True)
class _Manifest:
    source: str  # a digest, since the folder may be handed on
    calls: list[str]


_MANIFEST = TypeAdapter(_Manifest)


def check(out: Path, recordings: Path, calls: Collection[str]) -> None:
    """Warns of earlier exports, at `out` or beside it, that hold other calls than these. Refuses a folder in use."""
    for manifest in sorted(out.parent.glob(f"*/{MANIFEST}")):
        with contextlib.suppress(OSError, ValidationError):
            earlier = _MANIFEST.validate_json(manifest.read_bytes())
            gone = [call for call in earlier.calls if call not in calls]
            if gone and (manifest.parent == out or earlier.source == _digest(recordings)):
                names = printable(", ".join(gone[:_NAMED_CALLS])) + ", ..." * (len(gone) > _NAMED_CALLS)
                message = "%s still holds calls that were deleted or have lost their consent (%d: %s); delete it"
                log.warning(message, manifest.parent, len(gone), names)
    with _writing(out):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            what = "holds an earlier export" if (out / MANIFEST).exists() else "is already there"
            raise InputError(f"{out} {what}, and nothing is ever overwritten; remove it, or choose another --out")
        if out.is_mount() or out == Path.cwd():
            raise InputError(f"{out} cannot be put in place in one step; give --out a new folder inside it")


def write_manifest(folder: Path, recordings: Path, calls: Collection[str]) -> None:
    (folder / MANIFEST).write_bytes(_MANIFEST.dump_json(_Manifest(_digest(recordings), sorted(calls))))


def _digest(recordings: Path) -> str:
    return hashlib.sha256(bytes(recordings.resolve())).hexdigest()


@contextlib.contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A hidden folder, which becomes `out` if the block ends well."""
    with _writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        _sweep(out.parent)
        with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=out.parent) as partial, _locked(Path(partial)):
            folder = Path(partial, "export")
            folder.mkdir(0o700)
            yield folder
            for path in folder.rglob("*"):
                path.chmod(0o700 if path.is_dir() else 0o600)
            folder.rename(out)  # which fails if anything has been put there meanwhile


def _sweep(parent: Path) -> None:
    """Removes what a killed export left behind. One that is still running holds its lock."""
    for partial in parent.glob(f"{_PARTIAL}*/export"):
        with contextlib.suppress(OSError), _locked(partial.parent):
            shutil.rmtree(partial.parent)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from error
