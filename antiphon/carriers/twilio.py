"""Twilio's Media Streams: https://www.twilio.com/docs/voice/media-streams/websocket-messages"""

from typing import Any

from pydantic import Base64Bytes, BaseModel, Field

from antiphon.errors import InputError

try:
    from twilio.request_validator import RequestValidator as RequestValidator
    from twilio.twiml.voice_response import VoiceResponse as VoiceResponse
except ModuleNotFoundError:
    raise InputError('Twilio needs its library; in Antiphon\'s folder, run: pip install ".[twilio]"') from None

FORMAT = "audio/pcmu"
WEBHOOK_PATH, STREAM_PATH = "/twilio/voice", "/twilio/stream"
SIGNATURE_HEADER = "X-Twilio-Signature"


class Start(BaseModel):
    call_sid: str = Field(alias="callSid")
    parameters: dict[str, str] = Field({}, alias="customParameters")


class Media(BaseModel):
    payload: Base64Bytes


class Mark(BaseModel):
    name: str


class Key(BaseModel):
    digit: str


class Message(BaseModel):
    """The fields that either side reads. `event` names the part that is there."""

    event: str
    stream_sid: str = Field("", alias="streamSid")
    start: Start | None = None
    media: Media | None = None
    mark: Mark | None = None
    dtmf: Key | None = None


def message(event: str, stream_sid: str, /, **part: Any) -> dict[str, Any]:
    return {"event": event, "streamSid": stream_sid} | ({event: part} if part else {})
