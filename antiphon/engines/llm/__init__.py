"""Language models."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from antiphon.audio import Audio
from antiphon.engines.worker import Urgency

Role = Literal["system", "user", "assistant", "tool"]
ToolChoice = Literal["auto", "none", "required"]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema of an object


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str  # JSON, as the model wrote it
    id: str = ""  # given by the call once it is committed, unless the model has its own


@dataclass(frozen=True)
class Message:
    """A tool call is an assistant's message with no text. The next message is its result, and has the same `call`."""

    id: str
    role: Role
    text: str
    call: ToolCall | None = None
    audio: Audio | None = field(default=None, compare=False)  # of a recent user's turn, for a model that hears

    @property
    def gist(self) -> str:
        """Without the capitals, commas and full stops in which two transcripts of the same words often differ."""
        return re.sub(r"[.,!]+(?!\S)", "", self.text).casefold()


@dataclass(frozen=True)
class Prompt:
    """The first message holds the instructions. A model may leave out old ones after it."""

    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    tool_choice: ToolChoice = "auto"  # the tools are listed either way, to keep the cache
    max_tokens: int | None = None


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cut_short: bool = False  # by the limit on tokens


class Generation(Protocol):
    async def next(self, urgency: Urgency) -> str | ToolCall | Audio | None:
        """More of the reply, or None at its end. Text may be empty. A model that speaks for itself gives audio."""

    @property
    def usage(self) -> Usage: ...

    def close(self) -> None:
        """Stop its work and close its request. Every generation gets this, finished or not."""


class Chat(Protocol):
    """One call's use of a model."""

    async def read_ahead(self, prompt: Prompt) -> None:
        """Use spare time on a prompt that is likely to come. Its last message may be unfinished."""

    def generate(self, prompt: Prompt) -> Generation:
        """Start a reply. Any earlier one has been closed."""

    def close(self) -> None: ...


class ChatModel(Protocol):
    hears: bool = False  # it wants the audio of the user's turns
    speaks: bool = False  # its replies are audio, so they need no voice

    def open(self) -> Chat: ...
