"""What a call is asked to do. The operator's settings give the defaults, and the client may change them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from antiphon.audio.codecs import CODECS, Codec
from antiphon.engines.llm import Message, Prompt, Tool, ToolChoice
from antiphon.languages import ENGLISH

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
    tools: tuple[Tool, ...] = ()
    client_tools: frozenset[str] = frozenset()  # the names of those that the client runs
    tool_choice: ToolChoice = "auto"
    context: tuple[Message, ...] | None = None  # in place of the history
    out_of_band: bool = False

    def prompt(self, history: Sequence[Message], *, with_audio: bool) -> Prompt:
        said = history if self.context is None else self.context
        said = [replace(message, audio=None) if message.audio and not with_audio else message for message in said]
        return Prompt([Message("", "system", self.instructions), *said], self.tools, self.tool_choice, self.max_tokens)


@dataclass(frozen=True)
class Options:
    turns: TurnOptions | None = TurnOptions()  # with None, the client commits each turn
    reply: ReplyOptions = ReplyOptions()
    lead_s: float = 0.08  # how far the audio that is sent runs ahead of the audio that is playing
    greeting: str = ""
    check_in: str = "Are you still there?"
    backchannels: bool = False
    language: str = ENGLISH
    answers: bool = True  # a call that does not is only transcribed
