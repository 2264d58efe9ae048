"""Gives one utterance to every engine, one after another, so that none slows another."""

import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from antiphon.audio import Audio, join
from antiphon.benchmarks.calls import Rig
from antiphon.benchmarks.suites.modules import trials
from antiphon.benchmarks.suites.modules.corpus import Facts
from antiphon.benchmarks.suites.modules.results import Output, Tried, Voiced
from antiphon.dialogue.options import ReplyOptions
from antiphon.engines import pool
from antiphon.engines.e2e import DuplexModel
from antiphon.engines.kind import Spec
from antiphon.engines.menu import language_of
from antiphon.languages import AUTO, ENGLISH
from antiphon.recital import recite
from antiphon.settings import Settings


@dataclass
class Lineup:
    settings: Settings
    max_tokens: int
    engines: list[tuple[Spec, Any]] = field(default_factory=list)

    @contextlib.asynccontextmanager
    async def loaded(self) -> AsyncIterator[None]:
        specs = [spec for spec in self.settings.wanted if spec.stage not in ("vad", "turn")]
        async with contextlib.AsyncExitStack() as exits:
            machine = self.settings.machine
            self.engines = [(spec, await exits.enter_async_context(pool.alone(spec, machine, specs))) for spec in specs]
            yield

    async def try_on(self, facts: Facts, audio: Audio, rig: Rig) -> Tried:
        language = self.settings.language
        tried = Tried(file=await rig.save("utterance", audio), seconds=audio.seconds, language=language)
        for spec, recogniser in self._of("asr"):
            text, took_s = await trials.transcribe(recogniser, audio, language)
            tried.transcripts[spec.name] = Output(text=text, took_s=took_s)
        for spec, model in self._of("llm", "e2e"):
            if isinstance(model, DuplexModel):
                tried.duplex.append(spec.name)
                continue
            prompt = trials.prompt_for(model, facts, audio, self.settings.instructions, self.max_tokens)
            answer = await trials.answer(model, prompt)
            reply = tried.replies[spec.name] = Output(text=answer.text, took_s=answer.took_s, first_s=answer.first_s)
            if model.speaks:
                tried.spoken_replies[spec.name] = await _kept(rig, f"model {spec.name}", reply, answer.audio, audio)
        writers = [reply.text for name, reply in tried.replies.items() if name not in tried.spoken_replies]
        script = writers[0] if writers else facts.text
        for spec, voice in self._of("tts"):
            tried.voices[spec.name] = None
            if any(map(str.isalnum, script)):
                began, tongue = time.perf_counter(), language_of(spec) or (ENGLISH if language == AUTO else language)
                speech = await recite(script, voice, ReplyOptions(), tongue)
                said = Output(text=script, took_s=time.perf_counter() - began)
                tried.voices[spec.name] = await _kept(rig, f"voice {spec.name}", said, speech, audio)
        return tried

    def _of(self, *stages: str) -> list[tuple[Spec, Any]]:
        return [(spec, engine) for spec, engine in self.engines if spec.stage in stages]


async def _kept(rig: Rig, name: str, said: Output, speech: Audio, after: Audio) -> Voiced | None:
    if not speech.seconds:
        return None
    delayed = Audio(join([Audio.silence(after.seconds, speech.rate).samples, speech.samples]), speech.rate)
    return Voiced(**said.model_dump(), file=await rig.save(name, delayed), seconds=speech.seconds)
