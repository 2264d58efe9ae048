"""Makes the clip for a cue."""

import asyncio
from collections.abc import Sequence
from typing import Self

from antiphon.audio import Audio
from antiphon.benchmarks.synth import noises
from antiphon.benchmarks.synth.booth import ATTEMPTS, Booth
from antiphon.benchmarks.synth.casting import ENGLISH_VOICES, cast, speakers_of
from antiphon.benchmarks.synth.cue import CannotMake, Cue, Spoken
from antiphon.benchmarks.synth.mixing import mix
from antiphon.engines import catalogue
from antiphon.engines.kind import Machine, Spec
from antiphon.engines.menu import language_of
from antiphon.languages import AUTO, ENGLISH
from antiphon.settings import Settings


class Studio:
    """It costs nothing until it is asked for speech that the cache lacks. Many tasks may use it at once."""

    def __init__(
        self,
        voices: Sequence[Spec],
        recogniser: Spec,
        machine: Machine,
        language: str = ENGLISH,
        attempts: int = ATTEMPTS,
    ) -> None:
        self.voices, self.recogniser, self.language = voices, recogniser, language
        self._booth = Booth(recogniser, machine, attempts)

    @classmethod
    def from_settings(cls, settings: Settings, attempts: int = ATTEMPTS) -> Self:
        """With the voices of `tts`, or for English a woman's and a man's, and the first `asr` to check them."""
        menu, language = settings.menu, ENGLISH if settings.language == AUTO else settings.language
        usual = language == ENGLISH and not settings.tts
        voices = [catalogue.parse("tts", name) for name in ENGLISH_VOICES] if usual else menu.voices
        return cls(voices, menu.recognisers[0], settings.machine, language, attempts)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.unload()

    async def unload(self) -> None:
        """Give back the engines' memory. They are loaded again if they are needed."""
        await self._booth.unload()

    def cannot(self, cue: Cue) -> str | None:
        """Why no voice fits, if none does. Nothing is loaded, so `make` may still find that one cannot be fetched."""
        try:
            self.voice_for(cue)
        except CannotMake as reason:
            return str(reason)
        return None

    def voice_for(self, cue: Cue) -> Spec:
        return cast(cue, self.voices, cue.language or self.language)

    async def make(self, cue: Cue) -> Spoken:
        """Raises `CannotMake`, `Unintelligible`, or another `AntiphonError` for bad input or a failed engine."""
        voice, language = self.voice_for(cue), cue.language or self.language
        main, other, aside = await self._booth.take(cue, voice, language), None, None
        if cue.interferer:
            others = [each for each in speakers_of(language, self.voices) if each.name != voice.name] or [voice]
            speaker = others[cue.rng("other voice").integers(len(others))]
            other = await self._booth.take(Cue(cue.interferer.text, checked=cue.checked), speaker, language)
        if cue.aside:
            aside = await self._booth.take(Cue(cue.aside, speed=cue.speed, checked=cue.checked), voice, language)
        crowd = await self._crowd() if cue.noise and cue.noise.source == noises.BABBLE else []
        return await asyncio.to_thread(mix, cue, voice.name, main, other, aside, crowd)

    async def _crowd(self) -> list[Audio]:
        crowd = []
        for place, text in enumerate(noises.CHATTER):
            voice = self.voices[place % len(self.voices)]
            crowd.append((await self._booth.take(Cue(text, checked=False), voice, language_of(voice) or ENGLISH)).audio)
        return crowd
