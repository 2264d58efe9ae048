"""The events that a client may send."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, TypeAdapter

from antiphon.dialogue.history import MAX_ITEMS, new_id
from antiphon.server.realtime.session import Model, Name, Text

Metadata = Annotated[
    dict[Annotated[str, Field(max_length=64)], Annotated[str, Field(max_length=512)]], Field(max_length=16)
]


class UpdateSession(Model):
    type: Literal["session.update"]
    session: dict[str, Any]


class Append(Model):
    type: Literal["input_audio_buffer.append"]
    audio: str


class Commit(Model):
    type: Literal["input_audio_buffer.commit"]


class Clear(Model):
    type: Literal["input_audio_buffer.clear"]


class ClearOutput(Model):
    type: Literal["output_audio_buffer.clear"]


class TextPart(Model):
    type: Literal["input_text", "output_text", "text"]
    text: Text

    @property
    def words(self) -> str:
        return self.text


class AudioPart(Model):
    type: Literal["input_audio", "output_audio", "audio"]
    audio: str | None = None
    transcript: Text | None = None

    @property
    def words(self) -> str:
        """A user's audio gets a transcript of our own."""
        return "" if self.audio and self.type == "input_audio" else self.transcript or ""


class NewMessage(Model):
    id: Name | None = None
    role: Literal["system", "user", "assistant"]
    content: list[Annotated[TextPart | AudioPart, Field(discriminator="type")]] = Field(max_length=16)


class NewCall(Model):
    id: Name | None = None
    name: Name
    arguments: Text
    call_id: Name = Field(default_factory=lambda: new_id("call"))


class NewResult(Model):
    id: Name | None = None
    call_id: Name
    output: Text


class Reference(Model):
    id: Name


def _kind(item: Any) -> str | None:
    """In brackets, which keep it out of an error's `param`."""
    return f"<{item.get('type', 'message')}>" if isinstance(item, dict) else None


def _by_kind(kinds: str) -> Discriminator:
    return Discriminator(_kind, custom_error_type="kind", custom_error_message=f"The type must be one of {kinds}")


NewItem = (
    Annotated[NewMessage, Tag("<message>")]
    | Annotated[NewCall, Tag("<function_call>")]
    | Annotated[NewResult, Tag("<function_call_output>")]
)
_KINDS = "message, function_call, function_call_output"
Input = Annotated[NewItem | Annotated[Reference, Tag("<item_reference>")], _by_kind(f"{_KINDS}, item_reference")]


class CreateItem(Model):
    type: Literal["conversation.item.create"]
    item: Annotated[NewItem, _by_kind(_KINDS)]
    previous_item_id: Name | None = None


class RetrieveItem(Model):
    type: Literal["conversation.item.retrieve"]
    item_id: Name


class DeleteItem(Model):
    type: Literal["conversation.item.delete"]
    item_id: Name


class TruncateItem(Model):
    type: Literal["conversation.item.truncate"]
    item_id: Name
    audio_end_ms: int = Field(ge=0, le=2**53)


class ResponseRequest(Model):
    """These last for one response, and are checked as part of the session that they override."""

    instructions: Any = None
    output_modalities: Any = None
    max_output_tokens: Any = None
    audio: Any = None
    tools: Any = None
    tool_choice: Any = None
    metadata: Metadata | None = None
    conversation: Literal["auto", "none"] | None = None
    input: Annotated[list[Input], Field(max_length=MAX_ITEMS)] | None = None


class CreateResponse(Model):
    type: Literal["response.create"]
    response: ResponseRequest | None = None


class CancelResponse(Model):
    type: Literal["response.cancel"]
    response_id: Name | None = None


Request = (
    UpdateSession
    | Append
    | Commit
    | Clear
    | ClearOutput
    | CreateItem
    | RetrieveItem
    | DeleteItem
    | TruncateItem
    | CreateResponse
    | CancelResponse
)
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])
