"""What a call is asked to do. The operator's settings give the defaults, and the client may change them."""

from dataclasses import dataclass
from typing import Literal

from antiphon.audio.codecs import CODECS, Codec

Eagerness = Literal["low", "medium", "high", "auto"]

SPOKEN_STYLE = "You are a voice assistant. Answer in one or two short sentences."


@dataclass(frozen=True)
class TurnOptions:
    silence_s: float | None = None  # a fixed wait; with None, the turn detector sets each one
    eagerness: Eagerness = "auto"
    threshold: float = 0.5
    prefix_s: float = 0.3
    create_response: bool = True
    interrupt_response: bool = True
    check_in_after_s: float | None = None


@dataclass(frozen=True)
class ReplyOptions:
    instructions: str = SPOKEN_STYLE
    spoken: bool = True
    max_tokens: int | None = None
    speed: float = 1.0
    codec: Codec = CODECS["audio/pcm"]


@dataclass(frozen=True)
class Options:
    turns: TurnOptions | None = TurnOptions()  # with None, the client commits each turn
    reply: ReplyOptions = ReplyOptions()
    lead_s: float = 0.08  # how far the audio that is sent runs ahead of the audio that is playing
    greeting: str = ""
    check_in: str = "Are you still there?"
    backchannels: bool = False
