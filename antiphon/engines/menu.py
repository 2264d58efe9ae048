"""The engines that the operator configured. A client picks among these by name, and can name nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from antiphon import languages
from antiphon.engines import catalogue
from antiphon.engines.kind import Spec, Stage
from antiphon.errors import InputError


@dataclass(frozen=True)
class Wishes:
    """What a client asked for. A name that is not on the menu, such as one of OpenAI's, gets the default."""

    model: str | None = None
    asr: str | None = None
    voice: str | None = None
    language: str = languages.ENGLISH


@dataclass(frozen=True)
class Order:
    vad: Spec
    turn: Spec
    asr: Spec
    model: Spec  # a language model, or an end-to-end one
    tts: Spec
    voices: Mapping[str, Spec]  # for the other languages that may be heard

    @property
    def specs(self) -> list[Spec]:
        return [self.vad, self.asr, self.turn, self.model, self.tts, *self.voices.values()]

    @property
    def names(self) -> dict[str, str]:
        """Of the engines that shape the conversation, by stage."""
        used = [self.model] if self.model.stage == "e2e" else [self.asr, self.turn, self.model, self.tts]
        return {spec.stage: spec.name for spec in used}


@dataclass(frozen=True)
class Menu:
    """The first of each sequence is its default."""

    vad: Spec
    turn: Spec
    recognisers: Sequence[Spec]
    models: Sequence[Spec]
    voices: Sequence[Spec]

    @classmethod
    def parse(cls, texts: Mapping[Stage, Sequence[str]]) -> Self:
        def specs(stage: Stage) -> list[Spec]:
            return [catalogue.parse(stage, text) for text in texts[stage] if (stage, text) != ("e2e", catalogue.NO_E2E)]

        cascades, whole = specs("llm"), specs("e2e")
        models = cascades + whole if catalogue.NO_E2E in texts["e2e"][:1] else whole + cascades
        menu = cls(specs("vad")[0], specs("turn")[0], specs("asr"), models, specs("tts"))
        for choices in (menu.recognisers, menu.models, menu.voices):
            names = [spec.name for spec in choices]
            if twice := [name for name in names if names.count(name) > 1]:
                raise InputError(f"two engines are named {twice[0]!r}; add ,name=ANOTHER to one of their specs")
        return menu

    @property
    def specs(self) -> list[Spec]:
        return [self.vad, self.turn, *self.recognisers, *self.models, *self.voices]

    def order(self, wishes: Wishes) -> Order:
        speakers = {language: spec for spec in reversed(self.voices) if (language := language_of(spec))}
        voice = _named(self.voices, wishes.voice)
        if language_of(voice) not in (None, wishes.language):
            voice = speakers.get(wishes.language, voice)
        speakers.pop(language_of(voice) or "", None)
        asr, model = _named(self.recognisers, wishes.asr), _named(self.models, wishes.model)
        return Order(self.vad, self.turn, asr, model, voice, speakers if wishes.language == languages.AUTO else {})


def language_of(voice: Spec) -> str | None:
    """None for a voice that is taken to speak them all."""
    tag = voice.options.get("language") or (voice.kind.language and voice.kind.language(voice))
    return languages.code_of(tag) if tag else None


def _named(specs: Sequence[Spec], name: str | None) -> Spec:
    return next((spec for spec in specs if spec.name == name), specs[0])
