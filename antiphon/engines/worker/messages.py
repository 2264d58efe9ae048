"""What the server and its worker say to each other, over a private pair of sockets."""

import math
import pickle
import struct
from dataclasses import dataclass
from typing import Any, ClassVar

HEADER = struct.Struct("<I")


@dataclass(frozen=True)
class Urgency:
    slack_s: float  # until the result is needed; below zero, it is late already

    NOW: ClassVar["Urgency"]  # a person is waiting in silence
    SOON: ClassVar["Urgency"]  # it is needed, but nobody is waiting yet
    SPARE: ClassVar["Urgency"]  # it may be stopped for anything else and then started again, so it must bear repeating


Urgency.NOW, Urgency.SOON, Urgency.SPARE = Urgency(0), Urgency(1), Urgency(math.inf)


@dataclass(frozen=True)
class Job:
    id: int
    due: float  # on the monotonic clock, which both processes share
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
