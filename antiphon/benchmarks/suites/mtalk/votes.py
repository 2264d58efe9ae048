"""People's votes: a file that only grows, with each vote on the disk before it counts."""

import datetime
import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

from antiphon.errors import InputError

FORMAT_VERSION = 1
Choice = Literal["A", "B", "tie"]
Voter = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16,64}$")]  # drawn by the browser
Pairing = tuple[str, frozenset[str]]  # a dialogue, and two systems


class Entrant(BaseModel):
    system: str
    replies: str  # their digest


class Vote(BaseModel):
    format_version: int = FORMAT_VERSION
    voter: Voter
    time: datetime.datetime
    dialogue: str
    a: Entrant
    b: Entrant
    choice: Choice
    test: bool = False  # cast to try the page, and in no figure

    @property
    def pairing(self) -> Pairing:
        return self.dialogue, frozenset((self.a.system, self.b.system))


def read_votes(path: Path) -> tuple[list[Vote], int]:
    """And the number of damaged lines."""
    try:
        lines = [line for line in path.read_bytes().splitlines() if line.strip()]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    votes = [vote for line in lines if (vote := _vote(line, path))]
    opening = b'{"format_version":1,"voter"'
    if not votes and not all(line[: len(opening)] == opening[: len(line)] for line in lines):
        raise InputError(f"{path} is not a file of votes")
    return votes, len(lines) - len(votes)


def _vote(line: bytes, path: Path) -> Vote | None:
    try:
        fields = json.loads(line)
        if isinstance(fields, dict) and fields.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"{path}: this version of Antiphon reads votes of format {FORMAT_VERSION} only")
        return Vote.model_validate(fields)
    except (ValueError, RecursionError):
        return None
