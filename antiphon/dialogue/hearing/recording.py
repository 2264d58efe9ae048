"""The words of a whole recording that a client hands over, outside any turn."""

import asyncio

from antiphon.audio import Audio
from antiphon.dialogue.hearing.ear import BLOCK_S, Ear
from antiphon.dialogue.hearing.meaning import words_of
from antiphon.dialogue.hearing.scribe import deadline
from antiphon.dialogue.hearing.tongue import Tongue
from antiphon.dialogue.hearing.utterance import Utterance
from antiphon.dialogue.history import Item
from antiphon.engines import Engines
from antiphon.engines.worker import Urgency


async def transcribe(audio: Audio, engines: Engines, language: str) -> Item:
    ear, tongue = Ear(engines.vad), Tongue()
    tongue.setting = language
    utterance = Utterance(tongue)
    block = round(BLOCK_S * audio.rate)
    for start in range(0, len(audio.samples), block):
        for hop in ear.hops(Audio(audio.samples[start : start + block], audio.rate)):
            ear.voicing.push(hop, wary=False)
            utterance.add(hop, voiced=ear.voicing.on)
        await asyncio.sleep(0)
    async with deadline(utterance):
        transcript, _ = await utterance.recognise(engines.asr, Urgency.NOW)
    return Item(
        "user", words_of(transcript), True, seconds=audio.seconds, audio=utterance.audio, language=tongue.language
    )
