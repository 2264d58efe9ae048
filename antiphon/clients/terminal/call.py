"""One call between a sound card and a server."""

import asyncio
import contextlib

from antiphon.audio import Resampler, hops
from antiphon.clients.connection import RATE, WITH_TRANSCRIPTS, AgentAudio, Connection
from antiphon.clients.dialling import dial
from antiphon.clients.terminal.gaps import Gaps
from antiphon.clients.terminal.microphone import Microphone
from antiphon.clients.terminal.player import Player
from antiphon.clients.terminal.screen import Screen
from antiphon.clients.terminal.sound_card import SoundCard


async def talk(url: str, key: str | None, card: SoundCard, screen: Screen) -> None:
    """Cancel it to hang up. Raises `CallError` if the far end does."""
    async with dial(url, key) as connection:
        await connection.send({"type": "session.update", "session": {"type": "realtime", **WITH_TRANSCRIPTS}})
        with card.running(), contextlib.closing(screen):
            screen.show("call", "Speak now. Ctrl-C hangs up.")
            sides = [
                asyncio.create_task(_speak(connection, card, screen)),
                asyncio.create_task(_listen(connection, card.player, screen)),
            ]
            try:
                await asyncio.gather(*sides)
            finally:
                for side in sides:
                    side.cancel()


async def _speak(connection: Connection, card: SoundCard, screen: Screen) -> None:
    microphone, gaps, outward = Microphone(card.rate), Gaps(), Resampler(hops.RATE, RATE)
    async for block in card.blocks():
        voice = microphone.clean(block.heard, block.played)
        if voice.seconds:
            await connection.send_audio(outward.push(voice))
        if (gap := gaps.note(voice, block)) is not None:
            screen.show("gap", f"{(gap + card.latency_s) * 1000:.0f} ms")


async def _listen(connection: Connection, player: Player, screen: Screen) -> None:
    while True:
        message = await connection.receive()
        if isinstance(message, AgentAudio):
            player.enqueue(message)
            continue
        if message.type == "input_audio_buffer.speech_started":
            for item_id, played_ms in player.drop().items():
                heard = {"item_id": item_id, "content_index": 0, "audio_end_ms": played_ms}
                await connection.send({"type": "conversation.item.truncate", **heard})
        screen.note(message)
