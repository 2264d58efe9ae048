"""The events that a client may send."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from antiphon.engines.llm import Role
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


class TextPart(Model):
    type: Literal["input_text", "output_text", "text"]
    text: Text


class NewMessage(Model):
    type: Literal["message"] = "message"
    id: Name | None = None
    role: Role
    content: list[TextPart] = Field(max_length=16)


class CreateItem(Model):
    type: Literal["conversation.item.create"]
    item: NewMessage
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
    metadata: Metadata | None = None
    conversation: Literal["auto"] | None = None
    input: None = None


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
    | CreateItem
    | RetrieveItem
    | DeleteItem
    | TruncateItem
    | CreateResponse
    | CancelResponse
)
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])
