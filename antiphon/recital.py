"""Whole texts as audio, outside any call: questions to replay, and speech to train on."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from antiphon.audio import Audio, join
from antiphon.dialogue.options import ReplyOptions
from antiphon.dialogue.speaking.reply import Reply, Script
from antiphon.engines import catalogue
from antiphon.engines.tts import Voice
from antiphon.errors import EngineError, InputError


async def recite(text: str, voice: Voice, options: ReplyOptions) -> Audio:
    reply = Reply(Script(text), voice, options)
    track, chunks = reply.track, []
    while not (track.finished and track.empty):
        if track.empty:
            await track.changed()
        chunks.append(track.take(track.seconds_ready)[0])
    if reply.error:
        raise EngineError(reply.error)
    audio = Audio(join(chunks), track.rate)
    if not audio.seconds:
        raise InputError(f"there is nothing to say in {text!r}")
    return audio


def recite_all(texts: Sequence[str], voice_name: str, cache: Path) -> list[Audio]:
    async def run() -> list[Audio]:
        async with catalogue.voice_alone(voice_name, cache) as voice:
            return [await recite(text, voice, ReplyOptions()) for text in texts]

    return asyncio.run(run()) if texts else []
