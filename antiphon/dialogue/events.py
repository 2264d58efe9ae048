"""All that a call tells the outside. Times are seconds of the input audio."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from antiphon.audio import Audio
from antiphon.dialogue.history import Item, new_id
from antiphon.dialogue.options import ReplyOptions
from antiphon.engines.llm import Usage

Outcome = Literal["completed", "turn_detected", "client_cancelled", "max_output_tokens", "failed"]


@dataclass(eq=False)
class Response:
    item: Item
    options: ReplyOptions
    aside: bool = False  # it neither takes the floor nor enters the history
    metadata: Mapping[str, str] | None = None
    milestones: Mapping[str, float] = field(default_factory=dict)  # of its making, on the loop's clock
    id: str = field(default_factory=lambda: new_id("resp"))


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
    start: float
    end: float


@dataclass(frozen=True)
class ResponseStarted:
    response: Response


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
    outcome: Outcome
    usage: Usage
    error: str | None = None


Event = (
    SpeechStarted
    | SpeechStopped
    | WordsHeard
    | TurnCommitted
    | Transcribed
    | ItemRemoved
    | SilenceTimedOut
    | ResponseStarted
    | ResponseAudio
    | ResponseText
    | ResponseEnded
)
Emit = Callable[[Event], None]
