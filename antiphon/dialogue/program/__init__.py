"""The operator's own code in a call: tools that run on the server, and hooks."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from antiphon.engines.llm import Tool


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str  # of a reply, the part that was heard
    interrupted: bool = False


class CallHandle(Protocol):
    """A call, as tools and hooks see it. Its methods may be used from any thread."""

    id: str
    details: Mapping[
        str, str
    ]  # what the client said of itself, such as its URL's query or its number; it may be untrue
    state: dict[str, Any]  # for the program's own use

    @property
    def turns(self) -> list[Turn]:
        """The conversation so far."""

    def instruct(self, instructions: str) -> None:
        """Replace the instructions for the rest of this call."""

    def say(self, text: str) -> None:
        """Speak these words, once neither side is speaking."""

    def hang_up(self) -> None:
        """End the call, once all that the agent has to say has been heard."""

    def interrupt(self) -> None:
        """Stop the reply in progress."""

    def press(self, keys: str) -> None:
        """Send keypad tones. Raises `ToolError` unless the call is over SIP."""

    def transfer(self, target: str) -> None:
        """Pass the caller to a SIP address, once the agent has been heard. Raises `ToolError` unless over SIP."""


class Telephone(Protocol):
    """What a line can do besides carrying audio."""

    def press(self, keys: str) -> None: ...

    async def transfer(self, target: str) -> None:
        """Returns once the target has taken the call. Raises `CallError` if it does not, and the call goes on."""


@dataclass(frozen=True)
class ServerTool:
    spec: Tool
    run: Callable[[str, CallHandle], Awaitable[str]]  # takes the arguments as JSON


async def _farewell(arguments: str, call: CallHandle) -> str:
    return "The call ends after your next words. Say goodbye."


END_CALL = ServerTool(
    Tool(
        "end_call",
        'Hang up, when the user says goodbye or asks to end the call: "Goodbye." "Thanks, that is all, bye." '
        '"See you later." "Please end the call."',
        {"type": "object", "properties": {}},
    ),
    _farewell,
)


@dataclass(frozen=True)
class Program:
    tools: Mapping[str, ServerTool] = field(default_factory=dict)
    on_start: Sequence[Callable[[CallHandle], Awaitable[object]]] = ()
    on_turn: Sequence[Callable[[CallHandle, Turn], Awaitable[object]]] = ()
    on_end: Sequence[Callable[[CallHandle], Awaitable[object]]] = ()
