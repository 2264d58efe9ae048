"""What is kept of one utterance. Each mapping is by the engine's name."""

from pydantic import BaseModel


class Output(BaseModel):
    text: str  # a transcript, a reply, or what a voice was given
    took_s: float
    first_s: float | None = None  # of a reply


class Voiced(Output):
    file: str  # silent while the utterance lasts, so that the two can be played as a call
    seconds: float  # of the speech after that


class Tried(BaseModel):
    file: str
    seconds: float
    language: str
    transcripts: dict[str, Output] = {}
    replies: dict[str, Output] = {}
    voices: dict[str, Voiced | None] = {}  # None where there was nothing to say
    spoken_replies: dict[str, Voiced | None] = {}  # of the models that speak for themselves
    duplex: list[str] = []  # the models that cannot be given one turn
