"""The session's configuration as the wire has it, and what it means for a call."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from antiphon.audio.codecs import CODECS, Codec
from antiphon.dialogue.options import Eagerness, Options, ReplyOptions, TurnOptions

MAX_TEXT = 100_000
DAY_MS = 86_400_000

Text = Annotated[str, Field(max_length=MAX_TEXT)]
Name = Annotated[str, Field(min_length=1, max_length=512)]
Modalities = Annotated[list[Literal["audio", "text"]], Field(min_length=1, max_length=2)]
TokenLimit = Annotated[int, Field(ge=1, le=4096)] | Literal["inf"]


class Model(BaseModel):
    """Fields that mean nothing here are ignored: stock clients send many."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Pcm(Model):
    type: Literal["audio/pcm"] = "audio/pcm"
    rate: Literal[24000] = 24000


class G711(Model):
    type: Literal["audio/pcmu", "audio/pcma"]


class _Detection(Model):
    create_response: bool = True
    interrupt_response: bool = True


class SemanticVad(_Detection):
    type: Literal["semantic_vad"] = "semantic_vad"
    eagerness: Eagerness = "auto"


class ServerVad(_Detection):
    type: Literal["server_vad"]
    threshold: float = Field(0.5, ge=0, le=1)
    prefix_padding_ms: int = Field(300, ge=0, le=DAY_MS)
    silence_duration_ms: int = Field(500, ge=0, le=30_000)
    idle_timeout_ms: int | None = Field(None, ge=1, le=DAY_MS)


class Transcription(Model):
    model: Name | None = None


class _Direction(Model):
    format: Pcm | G711 = Field(Pcm(), discriminator="type")

    @property
    def codec(self) -> Codec:
        return CODECS[self.format.type]


class Input(_Direction):
    transcription: Transcription | None = Transcription()
    turn_detection: SemanticVad | ServerVad | None = Field(SemanticVad(), discriminator="type")


class Output(_Direction):
    voice: Name | dict[Literal["id"], Name] = "default"  # any name gets the operator's voice
    speed: float = Field(1.0, ge=0.25, le=1.5)


class Sound(Model):
    input: Input = Input()
    output: Output = Output()


class Session(Model):
    type: Literal["realtime"] = "realtime"
    instructions: Text = ""
    output_modalities: Modalities = ["audio"]
    max_output_tokens: TokenLimit = "inf"
    audio: Sound = Sound()

    @classmethod
    def initial(cls, options: Options) -> Self:
        detection = SemanticVad(eagerness=options.turns.eagerness) if options.turns else None
        return cls(instructions=options.reply.instructions, audio=Sound(input=Input(turn_detection=detection)))

    def updated(self, changes: dict[str, Any]) -> Self:
        return self.model_validate(_merge(self.model_dump(), changes))

    def reply_options(self, defaults: Options) -> ReplyOptions:
        return ReplyOptions(
            instructions=self.instructions or defaults.reply.instructions,
            spoken="audio" in self.output_modalities,
            max_tokens=None if self.max_output_tokens == "inf" else self.max_output_tokens,
            speed=self.audio.output.speed,
            codec=self.audio.output.codec,
        )

    def options(self, defaults: Options) -> Options:
        return replace(defaults, turns=self._turn_options(defaults), reply=self.reply_options(defaults))

    def _turn_options(self, defaults: Options) -> TurnOptions | None:
        if (detection := self.audio.input.turn_detection) is None:
            return None
        turns = replace(
            defaults.turns or TurnOptions(),
            create_response=detection.create_response,
            interrupt_response=detection.interrupt_response,
        )
        if isinstance(detection, SemanticVad):
            return turns if detection.eagerness == "auto" else replace(turns, eagerness=detection.eagerness)
        return replace(
            turns,
            silence_s=detection.silence_duration_ms / 1000,
            threshold=detection.threshold,
            prefix_s=detection.prefix_padding_ms / 1000,
            check_in_after_s=detection.idle_timeout_ms / 1000 if detection.idle_timeout_ms else turns.check_in_after_s,
        )


_NULLABLE = {"turn_detection", "transcription", "idle_timeout_ms"}


def _merge(old: Any, new: Any) -> Any:
    """An absent field keeps its value, and so does a null one where null has no meaning."""
    if not isinstance(new, dict):
        return new
    if not isinstance(old, dict) or new.get("type", old.get("type")) not in (old.get("type"), None):
        old = {}
    given = {name: value for name, value in new.items() if value is not None or name in _NULLABLE}
    return old | {name: _merge(old.get(name), value) for name, value in given.items()}
