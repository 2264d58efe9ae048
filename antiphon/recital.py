"""Whole texts as audio, outside any call: questions to replay, and speech to train on."""

import asyncio
from collections.abc import Sequence

from antiphon.audio import Audio, join
from antiphon.dialogue.options import ReplyOptions
from antiphon.dialogue.speaking.reply import Script
from antiphon.dialogue.speaking.voiced import VoicedReply
from antiphon.engines import pool
from antiphon.engines.kind import Machine, Spec
from antiphon.engines.menu import language_of
from antiphon.engines.tts import Voice
from antiphon.errors import EngineError, InputError
from antiphon.languages import ENGLISH


async def recite(text: str, voice: Voice, options: ReplyOptions, language: str = ENGLISH) -> Audio:
    reply = VoicedReply(Script(text), voice, options, language)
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


def recite_all(texts: Sequence[str], spec: Spec, machine: Machine) -> list[Audio]:
    async def run() -> list[Audio]:
        async with pool.alone(spec, machine) as voice:
            return [await recite(text, voice, ReplyOptions(), language_of(spec) or ENGLISH) for text in texts]

    return asyncio.run(run()) if texts else []
