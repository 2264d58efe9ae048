"""What others may publish to the server."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, StringConstraints, TypeAdapter, ValidationError

from antiphon.mqtt.wire import FORMATS, USUAL_FORMAT

MAX_TEXT = 2000

_Parsed = TypeVar("_Parsed")


class BadMessage(Exception):
    """Neither `code` nor the message holds any of the sender's text."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Say(BaseModel, extra="forbid"):
    type: Literal["say"]
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class Interrupt(BaseModel, extra="forbid"):
    type: Literal["interrupt"]


class HangUp(BaseModel, extra="forbid"):
    type: Literal["hang_up"]


class Open(BaseModel, extra="forbid"):
    type: Literal["open"]
    format: str = Field(USUAL_FORMAT, pattern=f"^({'|'.join(FORMATS)})$")


_COMMAND: TypeAdapter[Say | Interrupt | HangUp] = TypeAdapter(Say | Interrupt | HangUp)
_CONTROL: TypeAdapter[Open | HangUp] = TypeAdapter(Open | HangUp)


def command(payload: bytes) -> Say | Interrupt | HangUp:
    shape = f"type interrupt, type hang_up, or type say with a text of 1 to {MAX_TEXT} characters"
    return _parse(_COMMAND, payload, "bad_command", shape)


def control(payload: bytes) -> Open | HangUp:
    return _parse(_CONTROL, payload, "bad_control", f"type hang_up, or type open with a format of {', '.join(FORMATS)}")


def _parse(adapter: TypeAdapter[_Parsed], payload: bytes, code: str, shape: str) -> _Parsed:
    try:
        return adapter.validate_json(payload)
    except ValidationError:
        raise BadMessage(code, f"Send a JSON object with {shape}, and nothing else.") from None
