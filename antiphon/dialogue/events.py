"""All that a call tells the outside. Times are seconds of the input audio."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from antiphon.audio import Audio
from antiphon.dialogue.history import Item, new_id
from antiphon.dialogue.options import ReplyOptions
from antiphon.engines.llm import Usage
from antiphon.timeline import Ending


@dataclass(eq=False)
class Response:
    item: Item  # its message, which is among the outputs once it has a sound or a word
    options: ReplyOptions
    aside: bool = False  # it neither takes the floor nor enters the history
    metadata: Mapping[str, str] | None = None
    milestones: Mapping[str, float] = field(default_factory=dict)  # of its making, on the loop's clock
    id: str = field(default_factory=lambda: new_id("resp"))
    outputs: list[Item] = field(default_factory=list)  # those that the client is told of


@dataclass(frozen=True)
class SpeechStarted:
    """The user has the floor. Stock clients drop their queued audio on this, so it waits until the agent yields."""

    item_id: str
    at: float


@dataclass(frozen=True)
class SpeechStopped:
    item_id: str
    at: float


@dataclass(frozen=True)
class WordsHeard:
    """More of a turn that is still going on. The final transcript may differ."""

    item_id: str
    text: str


@dataclass(frozen=True)
class TurnCommitted:
    item: Item


@dataclass(frozen=True)
class Transcribed:
    item: Item
    error: str | None = None


@dataclass(frozen=True)
class ItemRemoved:
    item_id: str


@dataclass(frozen=True)
class SilenceTimedOut:
    item: Item  # an empty turn of the user's
    start: float
    end: float


@dataclass(frozen=True)
class ResponseStarted:
    response: Response


@dataclass(frozen=True)
class MessageOpened:
    response: Response


@dataclass(frozen=True)
class ToolCalled:
    response: Response
    item: Item


@dataclass(frozen=True)
class ResponseAudio:
    response: Response
    audio: Audio
    queued_s: float  # of earlier audio that the listener has yet to play


@dataclass(frozen=True)
class ResponseText:
    response: Response
    text: str


@dataclass(frozen=True)
class ResponseEnded:
    response: Response
    outcome: Ending
    usage: Usage
    error: str | None = None
    unheard: str = ""  # the words that were ready when it was cut short


@dataclass(frozen=True)
class EngineFailed:
    """Outside any response."""

    error: str


@dataclass(frozen=True)
class Hushed:
    """The program wants no more of what has been sent to be played."""


@dataclass(frozen=True)
class HungUp:
    """The agent has ended the call, and its last words have been heard."""


Event = (
    SpeechStarted
    | SpeechStopped
    | WordsHeard
    | TurnCommitted
    | Transcribed
    | ItemRemoved
    | SilenceTimedOut
    | ResponseStarted
    | MessageOpened
    | ToolCalled
    | ResponseAudio
    | ResponseText
    | ResponseEnded
    | EngineFailed
    | Hushed
    | HungUp
)
Emit = Callable[[Event], None]
