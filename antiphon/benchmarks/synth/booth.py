"""Records a voice until a recogniser understands it. An engine is loaded only when the cache lacks a take."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from antiphon.audio import Audio, Samples, hops, join
from antiphon.benchmarks.synth import takes
from antiphon.benchmarks.synth.cue import RATE, CannotMake, Cue, Unintelligible, digest
from antiphon.benchmarks.synth.takes import Take
from antiphon.benchmarks.synth.wording import Phrase, error_rate, phrases
from antiphon.dialogue.options import ReplyOptions
from antiphon.engines import pool
from antiphon.engines.asr import MAX_SECONDS
from antiphon.engines.kind import Machine, Spec
from antiphon.engines.tts import Voice
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError, InputError, ModelError, describe
from antiphon.languages import joined
from antiphon.recital import recite

log = logging.getLogger(__name__)

MAX_WER = 5.0
ATTEMPTS = 4  # for each voice
BREATH_S = 0.2
_TEMPOS = (1.0, 0.96, 1.04, 0.92)  # a voice with no randomness of its own would only repeat itself
_HEARING_DEADLINE_S = 120
_DRAWL = 0.75
_AUDIBLE = 0.02  # of the peak


class Booth:
    def __init__(self, recogniser: Spec, machine: Machine, attempts: int) -> None:
        self._recogniser, self._machine, self._attempts = recogniser, machine, attempts
        self._engines: dict[str, Any] = {}
        self._broken: dict[str, str] = {}  # why each did not start, so that it is tried once
        self._exits = contextlib.AsyncExitStack()
        self._one_at_a_time = asyncio.Lock()

    async def unload(self) -> None:
        async with self._one_at_a_time:
            self._engines.clear()
            await self._exits.aclose()

    async def take(self, cue: Cue, voices: Sequence[Spec], language: str) -> Take:
        """By the first of the voices that starts and is understood."""
        script, checker = phrases(cue, language), identity(self._recogniser) if cue.checked else None
        key = digest(script, [*map(identity, voices)], float(cue.speed), language, checker)
        path = self._machine.cache / f"speech-v{takes.VERSION}" / f"{key}.flac"
        if take := await asyncio.to_thread(takes.recall, path):
            return take
        async with self._one_at_a_time:
            if not takes.recall(path):  # another task may have made it meanwhile
                takes.store(path, await self._audition(cue, script, voices, language))
        if not (take := takes.recall(path)):  # read back, so that the first run plays the same samples as the next
            raise InputError(f"cannot read {path}")
        return take

    async def _audition(self, cue: Cue, script: Sequence[Phrase], voices: Sequence[Spec], language: str) -> Take:
        failures: list[CannotMake | Unintelligible] = []
        for voice in voices:
            try:
                return await self._record(cue, script, voice, language)
            except (CannotMake, Unintelligible) as failure:
                failures.append(failure)
        kind = Unintelligible if Unintelligible in map(type, failures) else CannotMake
        raise kind("; ".join(dict.fromkeys(map(str, failures))))

    async def _record(self, cue: Cue, script: Sequence[Phrase], voice: Spec, language: str) -> Take:
        speaker, said = await self._engine(voice), joined(phrase.text for phrase in script)
        words, misses = joined(phrase.text for phrase in script if not phrase.filler), []
        for attempt in range(self._attempts):
            speed = cue.speed * _TEMPOS[attempt % len(_TEMPOS)]
            sounds = [await _say(phrase, speaker, speed, language) for phrase in script]
            if not cue.checked:
                return _assemble(script, sounds, said, voice.name, None)
            heard = await self._hear([sounds[i] for i, phrase in enumerate(script) if not phrase.filler], language)
            if (wer := error_rate(cue, words, heard, language)) is None or wer <= MAX_WER:
                return _assemble(script, sounds, said, voice.name, wer)
            misses.append((wer, heard))
        wer, heard = min(misses)
        raise Unintelligible(
            f"{voice.name} did not say {said!r} clearly in {self._attempts} attempts:"
            f" at best {self._recogniser.name} heard {heard!r} (WER {wer:.0f}%)"
        )

    async def _hear(self, sounds: Sequence[Samples], language: str) -> str:
        """As many phrases at once as fit, since a word or two alone are often misheard."""
        recogniser, breath = await self._engine(self._recogniser), Audio.silence(BREATH_S, RATE).samples
        groups, heard = [breath], []
        for sound in sounds:
            if len(groups[-1]) + len(sound) + len(breath) > MAX_SECONDS * RATE and groups[-1] is not breath:
                groups.append(breath)
            groups[-1] = join([groups[-1], sound, breath])
        for group in groups:
            for piece in np.array_split(group, math.ceil(len(group) / (MAX_SECONDS * RATE))):
                audio = Audio(piece, RATE).resampled(hops.RATE)
                try:
                    async with asyncio.timeout(_HEARING_DEADLINE_S):
                        heard.append((await recogniser.transcribe(audio, "", Urgency.NOW, language)).text)
                except TimeoutError as error:
                    raise EngineError(describe(error)) from error
        return joined(heard)

    async def _engine(self, spec: Spec) -> Any:
        key = identity(spec)
        if key not in self._engines and key not in self._broken:
            try:
                self._engines[key] = await self._exits.enter_async_context(pool.alone(spec, self._machine))
            except ModelError as error:
                self._broken[key] = f"{spec.name} is not available: {error}"
                log.warning("%s", self._broken[key])
        if key in self._broken:
            raise CannotMake(self._broken[key])
        return self._engines[key]


def identity(spec: Spec) -> str:
    """A user's own model may change under the same name."""
    changed = Path(spec.source).stat().st_mtime_ns if spec.source and Path(spec.source).exists() else None
    return digest(spec.stage, spec.kind.start.__module__, spec.name, spec.source, sorted(spec.options.items()), changed)


async def _say(phrase: Phrase, voice: Voice, speed: float, language: str) -> Samples:
    """From its first sound to its last."""
    options = ReplyOptions(speed=speed * _DRAWL if phrase.filler else speed)
    samples = (await recite(phrase.text, voice, options, language)).resampled(RATE).samples
    audible = np.flatnonzero(np.abs(samples) > _AUDIBLE * np.abs(samples).max())
    if not len(audible):
        raise EngineError("the voice gave only silence")
    return samples[audible[0] : audible[-1] + 1]


def _assemble(script: Sequence[Phrase], sounds: Sequence[Samples], said: str, voice: str, wer: float | None) -> Take:
    parts, pauses = [], []
    for phrase, sound in zip(script, sounds, strict=True):
        parts.append(sound)
        if phrase.pause_s:
            start = sum(map(len, parts)) / RATE
            pauses.append((start, start + phrase.pause_s))
        parts.append(Audio.silence(phrase.pause_s or BREATH_S, RATE).samples)
    return Take(Audio(join(parts[:-1]), RATE), said, voice, wer, tuple(pauses))
