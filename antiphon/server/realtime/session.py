"""The session's configuration as the wire has it, and what it means for a call."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import pydantic_core
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from antiphon import languages
from antiphon.audio.codecs import CODECS, Codec
from antiphon.dialogue.options import Eagerness, Options, ReplyOptions, TurnOptions
from antiphon.engines.llm import Tool
from antiphon.engines.menu import Wishes

MAX_TEXT = 100_000
MAX_TOOLS = 128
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
    model: Name = "default"  # never null: Pipecat would stop reading at `session.created`
    language: Annotated[str, Field(pattern=f"^$|{languages.PATTERN}")] | None = None


class Function(Model):
    """The only kind of tool: a client cannot have the server reach an MCP server, or any address, of its choosing."""

    type: Literal["function"] = "function"
    name: Annotated[str, Field(pattern=r"^[\w.-]{1,128}$")]
    description: Text | None = None
    parameters: dict[str, Any] | None = None

    @property
    def tool(self) -> Tool:
        return Tool(self.name, self.description or "", self.parameters or {"type": "object", "properties": {}})


class NamedFunction(Model):
    type: Literal["function"] = "function"
    name: Name


def _few_enough(tools: list[Function]) -> list[Function]:
    if len(pydantic_core.to_json(tools)) > 5 * MAX_TEXT:
        raise ValueError(f"the tools take more than {5 * MAX_TEXT} bytes")
    if len({tool.name for tool in tools}) < len(tools):
        raise ValueError("two tools have one name")
    return tools


class _Direction(Model):
    format: Pcm | G711 = Field(Pcm(), discriminator="type")

    @property
    def codec(self) -> Codec:
        return CODECS[self.format.type]


class Input(_Direction):
    transcription: Transcription | None = Transcription()
    turn_detection: SemanticVad | ServerVad | None = Field(SemanticVad(), discriminator="type")


class Output(_Direction):
    voice: Name | Annotated[dict[Literal["id"], Name], Field(min_length=1)] = "default"
    speed: float = Field(1.0, ge=0.25, le=1.5)


class Sound(Model):
    input: Input = Input()
    output: Output = Output()


class Own(Model):
    """What the protocol has no field for."""

    backchannels: bool


class Session(Model):
    type: Literal["realtime", "transcription"] = "realtime"
    model: Name = "antiphon"
    instructions: Text = ""
    output_modalities: Modalities = ["audio"]
    max_output_tokens: TokenLimit = "inf"
    audio: Sound = Sound()
    tools: Annotated[list[Function], Field(max_length=MAX_TOOLS), AfterValidator(_few_enough)] = []
    tool_choice: Literal["auto", "none", "required"] | NamedFunction = "auto"
    antiphon: Own | None = None

    @model_validator(mode="after")
    def _can_be_obeyed(self) -> Self:
        if isinstance(choice := self.tool_choice, NamedFunction) and choice.name not in [t.name for t in self.tools]:
            raise ValueError(f"tool_choice names {choice.name}, which is not among the tools")
        return self

    @classmethod
    def initial(cls, options: Options) -> Self:
        detection = SemanticVad(eagerness=options.turns.eagerness) if options.turns else None
        return cls(instructions=options.reply.instructions, audio=Sound(input=Input(turn_detection=detection)))

    def updated(self, changes: dict[str, Any]) -> Self:
        kind = changes.get("type") or self.type  # unlike other things, a session keeps its fields when that changes
        return self.model_validate(_merge(self.model_dump() | {"type": kind}, changes))

    def describe(self, session_id: str) -> dict[str, Any]:
        if self.type == "transcription":
            fields = self.model_dump(include={"type": True, "audio": {"input"}})
            return {"id": session_id, "object": "realtime.transcription_session"} | fields
        fields = self.model_dump(exclude=None if self.antiphon else {"antiphon"})
        return {"id": session_id, "object": "realtime.session"} | fields

    def wishes(self, defaults: Options) -> Wishes:
        transcription, voice = self.audio.input.transcription or Transcription(), self.audio.output.voice
        language = languages.code_of(transcription.language or defaults.language)
        return Wishes(self.model, transcription.model, voice["id"] if isinstance(voice, dict) else voice, language)

    def reply_options(self, defaults: Options) -> ReplyOptions:
        choice = self.tool_choice
        tools = [tool.tool for tool in self.tools if isinstance(choice, str) or tool.name == choice.name]
        return ReplyOptions(
            instructions=self.instructions or defaults.reply.instructions,
            spoken="audio" in self.output_modalities,
            max_tokens=None if self.max_output_tokens == "inf" else self.max_output_tokens,
            speed=self.audio.output.speed,
            codec=self.audio.output.codec,
            tools=tuple(tools),
            client_tools=frozenset(tool.name for tool in tools),
            tool_choice="auto"
            if choice == "required" and not tools
            else choice
            if isinstance(choice, str)
            else "required",
        )

    def options(self, defaults: Options) -> Options:
        return replace(
            defaults,
            turns=self._turn_options(defaults),
            reply=self.reply_options(defaults),
            language=self.wishes(defaults).language,
            backchannels=self.antiphon.backchannels if self.antiphon else defaults.backchannels,
            answers=self.type == "realtime",
        )

    def _turn_options(self, defaults: Options) -> TurnOptions | None:
        if (detection := self.audio.input.turn_detection) is None:
            return None
        turns = replace(
            defaults.turns or TurnOptions(),
            create_response=detection.create_response and self.type == "realtime",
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
