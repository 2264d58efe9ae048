"""What callers thought of each reply. They are stored beside the call, in NAME.ratings, one JSON object a line."""

import codecs
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from antiphon.errors import InputError
from antiphon.timeline import Opening

SUFFIX = ".ratings"
FORMAT = 1
WORST, BEST = 1, 4
MAX_BYTES = 1 << 20  # for one call
USUAL_QUESTIONS = (
    "naturalness=How natural did this reply sound?",
    "relevance=How well did it fit what you said?",
)


@dataclass(frozen=True)
class Rating:
    """A later one of the same item and question takes the place of an earlier."""

    call: Annotated[str, Field(pattern=r"^[0-9a-f-]{1,64}$")]
    item: Annotated[str, Field(pattern=r"^item_[0-9a-f]{1,64}$")]
    question: Annotated[str, Field(max_length=64)]
    score: Annotated[int, Field(ge=WORST, le=BEST, strict=True)]
    format: Literal[1] = 1


RATING, _OPENING = TypeAdapter(Rating), TypeAdapter(Opening)


def questions(texts: Sequence[str]) -> dict[str, str]:
    """From NAME=QUESTION."""
    matches = [re.fullmatch(r"\s*([\w-]{1,64})\s*=\s*(\S.*)", text) for text in texts]
    asked = {match[1]: match[2] for match in matches if match}
    if len(asked) < len(texts):
        raise InputError("each rating question must look like NAME=QUESTION, with a name of its own")
    return asked


def store(folder: Path, rating: Rating) -> bool:
    """Only for a call that was recorded with consent."""
    try:
        with (folder / f"{rating.call}.jsonl").open("rb") as timeline:
            if _OPENING.validate_json(timeline.readline()).consent != "given":
                return False
    except (FileNotFoundError, ValidationError):
        return False
    try:
        with open(
            folder / f"{rating.call}{SUFFIX}", "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)
        ) as file:
            if (size := file.tell()) > MAX_BYTES:
                raise InputError("This call has too many ratings.")
            torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"  # by a full disk or a kill
            file.write(b"\n" * torn + RATING.dump_json(rating) + b"\n")
    except OSError as error:
        raise InputError(f"The rating could not be stored: {error.strerror}.") from error
    return True


def read(path: Path) -> tuple[list[Rating], int]:
    """The ratings that stand, and the number of damaged lines. A call that nobody rated has no file."""
    try:
        lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
    except FileNotFoundError:
        return [], 0
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    found = [_rating(line, path) for line in lines if line.strip()]
    latest = {(rating.call, rating.item, rating.question): rating for rating in found if rating}
    return list(latest.values()), found.count(None)


def _rating(line: bytes, path: Path) -> Rating | None:
    try:
        match json.loads(line):
            case {"format": int(version)} if version > FORMAT:
                raise InputError(
                    f"{path}: the ratings have format {version}, and this Antiphon reads {FORMAT}; upgrade it"
                )
        return RATING.validate_json(line)
    except (ValueError, RecursionError):
        return None
