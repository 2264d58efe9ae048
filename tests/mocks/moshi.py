"""Moshi's protocol, with a voice that hums for a second whenever a sound has ended."""

import asyncio
import contextlib

import numpy as np
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from antiphon.audio import Audio, decibels, join
from antiphon.engines.e2e.moshi.ogg_opus import Reader, Writer

RATE, FRAME = 48000, 3840
HUM = join([0.2 * np.sin(2 * np.pi * 250 * np.arange(FRAME) / RATE)])
PIECES = [" Hel", "lo", "", " there", "."] + [""] * 7


@contextlib.asynccontextmanager
async def serving(_folder=None):
    lock = asyncio.Lock()

    async def chat(socket):
        reader, writer, unheard, to_say, was_loud = Reader(), Writer(), join([]), [], False
        with contextlib.suppress(ConnectionClosed):
            async with lock:
                await socket.send(b"\x00")
                async for message in socket:
                    unheard = join([unheard, reader.push(message[1:]).samples])
                    while len(unheard) >= FRAME:
                        loud, unheard = decibels(unheard[:FRAME]) > -45, unheard[FRAME:]
                        to_say, was_loud = list(PIECES) if was_loud and not loud else to_say, loud
                        await socket.send(b"\x01" + writer.push(Audio(HUM * bool(to_say), RATE)))
                        if to_say and (piece := to_say.pop(0)):
                            await socket.send(b"\x02" + piece.encode())

    async with serve(chat, "127.0.0.1", 0) as server:
        yield f"moshi:ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
