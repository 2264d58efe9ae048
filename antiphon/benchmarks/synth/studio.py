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
        """Whose turn it is. Another that fits the cue may stand in: `Spoken.voice` says who spoke."""
        return cast(cue, self.voices, cue.language or self.language)[0]

    async def make(self, cue: Cue) -> Spoken:
        """Raises `CannotMake`, `Unintelligible`, or another `AntiphonError` for bad input or a failed engine."""
        language = cue.language or self.language
        voices = cast(cue, self.voices, language)
        main, other, aside = await self._booth.take(cue, voices, language), None, None
        speaker = [voice for voice in voices if voice.name == main.voice][:1]
        if cue.interferer:
            others = [voice for voice in speakers_of(language, self.voices) if voice.name != main.voice] or speaker
            words = Cue(cue.interferer.text, checked=cue.checked)
            other = await self._booth.take(words, cast(words, others, language), language)
        if cue.aside:
            aside = await self._booth.take(Cue(cue.aside, speed=cue.speed, checked=cue.checked), speaker, language)
        crowd = await self._crowd() if cue.noise and cue.noise.source == noises.BABBLE else []
        return await asyncio.to_thread(mix, cue, main, other, aside, crowd)

    async def _crowd(self) -> list[Audio]:
        language = language_of(self.voices[0]) or ENGLISH
        cues = [Cue(text, voice=place, checked=False) for place, text in enumerate(noises.CHATTER)]
        return [(await self._booth.take(cue, cast(cue, self.voices, language), language)).audio for cue in cues]
