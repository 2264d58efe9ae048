"""What the server and its worker say to each other, over a private pair of sockets."""

import enum
import pickle
import struct
from dataclasses import dataclass
from typing import Any

HEADER = struct.Struct("<I")


class Urgency(enum.IntEnum):
    NOW = 0  # a person is waiting in silence
    SOON = 1  # audio is playing, and more is needed before it runs out
    SPARE = 2  # done ahead of need: stopped for anything else and then started again, so it must bear repeating


@dataclass(frozen=True)
class Job:
    id: int
    urgency: Urgency
    model: str
    state: int | None  # addresses what the model's `open()` returned for this number, instead of the model
    method: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Cancel:
    id: int


@dataclass(frozen=True)
class Forget:
    state: int


@dataclass(frozen=True)
class Result:
    id: int
    value: Any = None
    error: str | None = None
    ran_s: float = 0.0
    unforeseen: bool = False  # the error's words are a library's, and may hold a path


def pack(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body
