"""End-to-end models that take turns by themselves.

One that answers turn by turn is a `ChatModel` instead, which hears audio and whose replies are audio.
"""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from antiphon.audio import Audio
from antiphon.engines.llm import Message, Prompt, ToolCall, Usage


@dataclass(frozen=True)
class UserBegan:
    """The model has given the user the floor."""


@dataclass(frozen=True)
class UserResumed:
    """The turn in progress goes on from the last one, which the model has taken back along with its answer."""


@dataclass(frozen=True)
class UserFinished:
    """The model has ended the turn. One that `Link.commit` ends is not reported."""

    turn: str


@dataclass(frozen=True)
class UserSaid:
    turn: str
    text: str | None  # None if the model will give no transcript of it


@dataclass(frozen=True)
class ReplyBegan:
    reply: str


@dataclass(frozen=True)
class ReplyEnded:
    """No more of it will come. If it was `cancelled`, what has not been played yet is dropped."""

    cancelled: bool = False
    error: str | None = None
    usage: Usage = field(default_factory=Usage)


# Audio, text and tool calls come between `ReplyBegan` and `ReplyEnded`. Replies do not overlap.
Happening = UserBegan | UserResumed | UserFinished | UserSaid | ReplyBegan | ReplyEnded | Audio | str | ToolCall


class Link(Protocol):
    """One call's line to a model. No method waits: what they send is queued in order, within a bound."""

    def happenings(self) -> AsyncIterator[Happening]:
        """Raises `EngineError` when the line is lost."""

    def hear(self, audio: Audio) -> None:
        """The microphone's signal, at any rate and pace."""

    def configure(self, prompt: Prompt, *, detects_turns: bool, answers: bool = True, yields: bool = True) -> None:
        """Of the prompt's messages it takes the first, which holds the instructions.

        `answers`: it replies to a turn unasked. `yields`: it stops a reply when the user speaks.
        """

    def tell(self, message: Message) -> None:
        """Add a text, a tool call or a tool's result to what the model knows."""

    def commit(self) -> None:
        """End the user's turn here."""

    def clear(self) -> None:
        """Forget the audio of the turn in progress."""

    def respond(self, prompt: Prompt) -> None:
        """Ask for a reply, with this prompt's instructions, tools and limit."""

    def cut(self, reply: str, played_s: float) -> None:
        """The listener heard this much of the reply, and will hear no more of it."""


@runtime_checkable
class DuplexModel(Protocol):
    # Whether its links follow `configure`, `tell`, `commit`, `clear` and `respond`, and report the user's turns.
    # One that does not only listens and speaks.
    steerable: bool

    def connect(self) -> AbstractAsyncContextManager[Link]:
        """Raises `EngineError` if the model cannot be reached or is busy."""
