"""Text files, a line at a time."""

from collections.abc import Iterator
from pathlib import Path

from antiphon.errors import InputError

MAX_SECONDS = 1e9  # later than this is no time in a recording


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, with its line end, after its place for use in a message."""
    empty = True
    try:
        # A killed recorder can stop in the middle of a character.
        with path.open(encoding="utf-8-sig", errors="backslashreplace") as file:
            for number, line in enumerate(file, 1):
                if "\0" in line.rstrip("\0"):
                    raise InputError(f"{path}, line {number}: not UTF-8 text")
                if line.strip():
                    empty = False
                    yield f"{path}, line {number}", line
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if empty:
        raise InputError(f"{path}: the file is empty")
