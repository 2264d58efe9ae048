"""Gives one utterance to one engine, and times it."""

import asyncio
import contextlib
import itertools
import math
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from antiphon.audio import Audio, join
from antiphon.audio.files import stream_audio
from antiphon.audio.hops import RATE
from antiphon.benchmarks.suites.modules.corpus import Facts
from antiphon.engines.asr import MAX_SECONDS, Recogniser
from antiphon.engines.llm import ChatModel, Message, Prompt
from antiphon.engines.worker import Urgency
from antiphon.errors import InputError
from antiphon.languages import AUTO, joined

DEADLINE_S = 300  # for one engine and one utterance


@dataclass(frozen=True)
class Answer:
    text: str
    audio: Audio  # empty unless the model speaks
    first_s: float | None  # to its first word or sound
    took_s: float


def cut(path: Path, facts: Facts) -> Audio:
    """The utterance alone. The rest of the file is never held."""
    first, last = round(facts.start * RATE), None if facts.end is None else round(facts.end * RATE)
    kept, place = [], 0
    with contextlib.closing(stream_audio(path, RATE)) as pieces:
        for piece, _ in pieces:
            if facts.channel and facts.channel > piece.shape[1]:
                raise InputError(f"{path}: has no channel {facts.channel}")
            part = piece[max(0, first - place) : None if last is None else last - place]
            kept.append(part[:, facts.channel - 1].copy() if facts.channel else part.mean(axis=1))
            place += len(piece)
            if last is not None and place >= last:
                break
    if not len(samples := join(kept)):
        raise InputError(f"{path}: has nothing from {facts.start} to {facts.end} s")
    return Audio(samples, RATE)


async def transcribe(recogniser: Recogniser, audio: Audio, language: str) -> tuple[str, float]:
    """And the seconds that it took."""
    began, heard, known = time.perf_counter(), [], None if language == AUTO else language
    async with asyncio.timeout(DEADLINE_S):
        for piece in np.array_split(audio.samples, math.ceil(audio.seconds / MAX_SECONDS)):
            heard.append((await recogniser.transcribe(Audio(piece, RATE), "", Urgency.NOW, known)).text)
    return joined(heard), time.perf_counter() - began


def prompt_for(model: ChatModel, facts: Facts, audio: Audio, instructions: str, max_tokens: int) -> Prompt:
    """A model that hears gets the utterance as audio alone. Chat templates want the roles to alternate."""
    said = [*facts.history] if model.hears else [*facts.history, ("user", facts.text)]
    turns = [(role, " ".join(text for _, text in own)) for role, own in itertools.groupby(said, lambda turn: turn[0])]
    messages = [Message(f"turn {place}", role, text) for place, (role, text) in enumerate(turns)]
    messages += [Message("heard", "user", "", audio=audio)] if model.hears else []
    return Prompt([Message("", "system", instructions), *messages], max_tokens=max_tokens)


async def answer(model: ChatModel, prompt: Prompt) -> Answer:
    began, first_s, text, sounds = time.perf_counter(), None, "", []
    with contextlib.closing(model.open()) as chat, contextlib.closing(chat.generate(prompt)) as generation:
        async with asyncio.timeout(DEADLINE_S):
            while (part := await generation.next(Urgency.NOW)) is not None:
                if isinstance(part, str):
                    text += part
                elif isinstance(part, Audio):
                    sounds.append(part)
                if first_s is None and (text.strip() or sounds):
                    first_s = time.perf_counter() - began
    audio = Audio(join(sound.samples for sound in sounds), sounds[0].rate if sounds else RATE)
    return Answer(" ".join(text.split()), audio, first_s, time.perf_counter() - began)
