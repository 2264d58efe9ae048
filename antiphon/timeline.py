"""What happened in a call, as plain entries on the call's clock. The dialogue writes them; every figure is derived.

Times are seconds from the start of the call, which is also the start of its recording. Entries are made as things
become known, so their times may be out of order by up to `LATENESS_S`; `Said` comes when its text is known.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from antiphon.audio import Audio
from antiphon.languages import ENGLISH, spaced

FORMAT = 2  # it only adds to format 1, which is read the same way
LATENESS_S = 1.5
INPUT_LATENESS_S = 0.3  # input that trails the clock by more is placed later, as if the microphone had been off
TICK_S = 0.25

Side = Literal["user", "agent"]
Outcome = Literal["interrupted", "cut_in", "resumed", "outlasted"]
Ending = Literal["completed", "turn_detected", "client_cancelled", "max_output_tokens", "failed"]


@dataclass(frozen=True)
class Opening:
    """The first line of a stored timeline."""

    call: str
    started: str  # ISO 8601, in UTC
    consent: Literal["given", "not_given"]
    engines: dict[str, str]
    format: int = FORMAT
    type: Literal["opening"] = "opening"


@dataclass(frozen=True)
class Switch:
    """From here on, the call has these engines."""

    engines: dict[str, str]
    at: float
    type: Literal["switch"] = "switch"


@dataclass(frozen=True)
class Voice:
    """One side became audible, or fell silent. For the agent this is what was played, not what was synthesised."""

    side: Side
    on: bool
    at: float
    type: Literal["voice"] = "voice"


@dataclass(frozen=True)
class Said:
    """A user's turn, a backchannel of either side, or one word of a reply (whose text has its leading space)."""

    side: Side
    item: str  # the words of one reply share it
    start: float
    end: float
    text: str
    backchannel: bool = False
    replaces: str | None = None  # an earlier turn that turned out to be the start of this one, and is in `text`
    language: str = ENGLISH  # of a user's turn; the reply is taken to be in the same
    type: Literal["said"] = "said"

    @property
    def words(self) -> int:
        return sum(any(map(str.isalnum, word)) for word in spaced(self.text).split())


@dataclass(frozen=True)
class Typed:
    """A turn of the user's that came as text, as keys or as a recording, and so has no place in the call's audio."""

    item: str
    text: str
    at: float
    type: Literal["typed"] = "typed"


@dataclass(frozen=True)
class Contest:
    """The user's voice began over a reply, and this is how that ended.

    interrupted: the agent yielded. cut_in: it yielded because the user had not finished. resumed: it gave way and
    then carried on. outlasted: the sound was no turn, and the reply ended by itself meanwhile. The last two are the
    false interruptions.
    """

    outcome: Outcome
    start: float
    end: float
    silent_at: float | None = None  # when the agent was last audible, if it yielded
    type: Literal["contest"] = "contest"


@dataclass(frozen=True)
class Stages:
    """The way from the end of a user's turn to the first sound of its reply. Work may begin before `decided`."""

    item: str  # of the reply
    speech_end: float
    noticed: float  # the pause was noticed, and the last recognition began
    decided: float  # the silence had lasted long enough, or the client committed
    transcript: float
    first_token: float
    first_clause: float
    first_audio: float
    audible: float
    input_delay: float = 0.0  # by which the audio of the pause came late; part of `speech_end` to `decided`
    queued: tuple[tuple[float, float], ...] = ()  # stretches in which its work waited for the cores
    type: Literal["stages"] = "stages"


@dataclass(frozen=True)
class Ended:
    """A response ended."""

    item: str
    outcome: Ending
    at: float
    type: Literal["ended"] = "ended"


@dataclass(frozen=True)
class Underrun:
    """A reply ran out of audio in its middle."""

    start: float
    end: float
    type: Literal["underrun"] = "underrun"


@dataclass(frozen=True)
class Work:
    """One step of an engine. There are many, so they are counted live and not stored."""

    engine: str  # asr, turn, llm or tts
    waited_s: float  # for the cores; 0 for work that is done ahead of need
    ran_s: float
    type: Literal["work"] = "work"


@dataclass(frozen=True)
class Tick:
    """The clock has come this far. One is made every `TICK_S`, and a last one when the call ends."""

    at: float
    last: bool = False
    behind: float = INPUT_LATENESS_S  # audio that is still to come may lie this far back
    type: Literal["tick"] = "tick"


Entry = Opening | Switch | Voice | Said | Typed | Contest | Stages | Ended | Underrun | Work | Tick
Reader = Callable[[Entry], None]
Tape = Callable[[Side, float, Audio], None]  # takes what each side sounded like, and when
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="type")])
