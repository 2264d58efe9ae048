"""Calls an AudioSocket server as Asterisk's dialplan application does, at 8 kHz."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from antiphon.audio import Audio
from antiphon.carriers.audiosocket import USUAL_RATE, UUID, Packet, hang_up
from antiphon.clients.connection import Connection
from antiphon.clients.line import AudioLine
from antiphon.errors import CallError
from antiphon.printable import printable

CONNECT_S = 10


@contextlib.asynccontextmanager
async def dial(url: str, key: str | None) -> AsyncIterator[Connection]:
    """The protocol has no key."""
    host, port = _address(url)
    try:
        reader, writer = await asyncio.wait_for(asyncio.open_connection(host, port), CONNECT_S)
    except (OSError, UnicodeError) as error:
        raise CallError(f"cannot reach {host}:{port}: {printable(str(error)) or type(error).__name__}") from error
    Packet(UUID, uuid.uuid4().bytes).write(writer)
    line = AudioLine(USUAL_RATE, lambda frame: Packet.of(Audio(frame, USUAL_RATE)).write(writer))
    reading = asyncio.create_task(_read(reader, line))
    try:
        yield line
    finally:
        reading.cancel()
        hang_up(writer)


def _address(url: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise CallError("the URL must look like audiosocket://HOST:PORT")


async def _read(reader: asyncio.StreamReader, line: AudioLine) -> None:
    answered = False
    while not (packet := await Packet.read(reader)).ends_call:
        if (audio := packet.audio()) is None or audio.rate != USUAL_RATE:
            line.lose("the server sent something other than AudioSocket audio at 8 kHz")
            return
        line.heard(audio)
        answered = True
    if answered:
        line.lose()
    else:
        line.lose("the server is full, or its --phone-peer leaves out this address")
