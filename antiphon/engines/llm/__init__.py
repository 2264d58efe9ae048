"""Language models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from antiphon.engines.worker import Urgency

Role = Literal["system", "user", "assistant"]


@dataclass(frozen=True)
class Message:
    id: str
    role: Role
    text: str


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cut_short: bool = False  # by the limit on tokens


class Generation(Protocol):
    async def next(self, urgency: Urgency) -> str | None:
        """More of the reply, or None at its end. Nothing is generated until it is asked for."""

    @property
    def usage(self) -> Usage: ...


class Chat(Protocol):
    """One call's use of a model. The first message holds the instructions; old ones after it may be left out."""

    async def read_ahead(self, messages: Sequence[Message]) -> None:
        """Use spare time on a prompt that is likely to come."""

    def generate(self, messages: Sequence[Message], max_tokens: int | None) -> Generation:
        """Start a reply, and abandon any earlier one."""

    def close(self) -> None: ...


class ChatModel(Protocol):
    def open(self) -> Chat: ...
