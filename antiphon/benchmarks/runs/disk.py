"""Writing that outlasts a kill or a power cut."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from antiphon.errors import InputError


def write_text(path: Path, text: str) -> None:
    """Whole or not at all."""
    draft = path.with_name(f"{path.name}.partial")
    with writing(path):
        with draft.open("wb") as file:
            _to_disk(file, text.encode(errors="replace"))
        draft.replace(path)


def append_line(path: Path, line: str) -> None:
    """On a line of its own, even if a kill or an editor left the last one unended."""
    with writing(path), path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        unended = file.read(1) not in (b"", b"\n")
        _to_disk(file, b"\n" * unended + line.encode(errors="backslashreplace") + b"\n")


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _to_disk(file: BinaryIO, content: bytes) -> None:
    file.write(content)
    file.flush()
    os.fsync(file.fileno())
