"""A client's JSON and base64. A long message is read in pieces, so that it holds up no other call."""

import asyncio
import base64
from collections.abc import AsyncIterator
from typing import Any

import pydantic_core

from antiphon.audio import Audio
from antiphon.audio.codecs import Decoder
from antiphon.server.realtime.refusal import Refusal

MAX_MARKS = 50_000  # commas and opening brackets, which bound the values that the parser would make
MAX_WIDE = 2 << 20  # characters in a message that is not all ASCII, which takes many times as long to parse
PIECE = 1 << 19  # characters, and whole groups of base64
AUDIO_PIECE_S = 5


async def parse(message: str | bytes) -> dict[str, Any]:
    if len(message) > MAX_MARKS:
        await _check_size(message)
    try:
        fields = pydantic_core.from_json(message)  # it refuses deep nesting, where `json` runs out of stack
    except ValueError as error:
        raise Refusal("invalid_json", f"The message is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise Refusal("invalid_event", "An event must be a JSON object.")
    if len(message) > MAX_WIDE and _has_long_text(fields):
        raise Refusal("invalid_value", f"Only audio may be longer than {PIECE} characters.")
    return fields


def _has_long_text(value: object) -> bool:
    """An error would take long to quote it."""
    if isinstance(value, dict):
        texts = (part for name, part in value.items() if not (name == "audio" and isinstance(part, str)))
        value = [*value, *texts]
    if isinstance(value, list):
        return any(map(_has_long_text, value))
    return isinstance(value, str) and len(value) > PIECE


async def _check_size(message: str | bytes) -> None:
    if len(message) > MAX_WIDE and not message.isascii():
        raise Refusal("invalid_json", f"A message of more than {MAX_WIDE} characters must be ASCII; escape the rest.")
    marks = 0
    for start in range(0, len(message), PIECE):
        piece = message[start : start + PIECE]
        marks += sum(map((piece if isinstance(piece, str) else piece.decode("latin-1")).count, ",[{"))
        if marks > MAX_MARKS:
            raise Refusal("invalid_json", f"The message holds more than {MAX_MARKS} commas and opening brackets.")
        await asyncio.sleep(0)


async def decode_base64(encoded: str) -> bytes:
    pieces = []
    for start in range(0, len(encoded), PIECE):
        if start:
            await asyncio.sleep(0)
        try:
            pieces.append(base64.b64decode(encoded[start : start + PIECE], validate=True))
        except ValueError:
            raise Refusal("invalid_value", "audio is not base64.", "audio") from None
    return b"".join(pieces)


async def decode_audio(data: bytes, decoder: Decoder) -> AsyncIterator[Audio]:
    size = AUDIO_PIECE_S * decoder.codec.rate * decoder.codec.sample_bytes
    for start in range(0, len(data), size):
        yield decoder.push(data[start : start + size])
        await asyncio.sleep(0)
