"""Engines that follow a script. A spoken word is a tone of its own pitch, so real audio carries the words."""

import asyncio
from collections import deque
from pathlib import Path

import numpy as np

from antiphon.audio import Audio, decibels, join
from antiphon.engines import Engines
from antiphon.engines.asr import Recogniser, Transcript
from antiphon.engines.kind import Kind, Machine, Spec
from antiphon.engines.llm import ChatModel, Usage
from antiphon.engines.menu import Menu
from antiphon.engines.pool import Pool
from antiphon.engines.tts import Speech, Voice
from antiphon.engines.turn import TurnDetector

RATE = 24000
WORD_S, AGENT_WORD_S = 0.25, 0.3
LOWEST_HZ, STEP_HZ, PITCHES = 300, 20, 150


class Ears(Recogniser):
    """The recogniser, and the source of the audio that it understands."""

    streams = True

    def __init__(self):
        self.delay, self.error = 0.05, None
        self.heard, self.languages = [], []
        self.language = "en"  # that it finds, if it is not told one
        self._words = []

    def speech(self, text, *, word_s=WORD_S, peak=0.2):
        time = np.arange(round(word_s * RATE)) / RATE
        envelope = peak * np.sin(np.pi * time / word_s) ** 2
        return join(envelope * np.sin(2 * np.pi * self._pitch(word) * time) for word in text.split())

    def _pitch(self, word):
        if word not in self._words:
            self._words.append(word)
        assert len(self._words) <= PITCHES
        return LOWEST_HZ + STEP_HZ * self._words.index(word)

    async def transcribe(self, audio, draft, urgency, language):
        self.languages.append(language)
        self.heard.append(audio)
        await asyncio.sleep(self.delay)
        if self.error:
            raise self.error
        samples = audio.at(16000)
        levels = np.array([decibels(hop) for hop in samples[: len(samples) // 160 * 160].reshape(-1, 160)])
        loud = np.flatnonzero(np.diff(levels > levels.max() - 16, prepend=False, append=False)).reshape(-1, 2)
        words = []
        for first, last in loud[loud[:, 1] - loud[:, 0] >= 7]:
            power = np.abs(np.fft.rfft(samples[first * 160 : last * 160], 16000)) ** 2
            pitch = int(power.argmax())
            index = round((pitch - LOWEST_HZ) / STEP_HZ)
            if power[max(0, pitch - 15) : pitch + 15].sum() > power.sum() / 2 and 0 <= index < len(self._words):
                words.append(self._words[index])
        return Transcript(" ".join(words), language=language or self.language)


class Loudness:
    """A VAD that any sound fools."""

    def open(self):
        recent = deque(maxlen=4)

        def hear(hop):
            recent.append(decibels(hop))
            return float(max(recent) > -42)

        return hear


class Punctuation(TurnDetector):
    """A turn is over if its last word has a closing mark."""

    async def judge(self, audio, transcript):
        return 0.99 if transcript.text.endswith((".", "?", "!")) else 0.1


class Mind(ChatModel):
    """`answer` maps the last message to the reply: a text, or a list of parts, seconds to stall and errors."""

    def __init__(self):
        self.answer = lambda text: f"You said {text}"
        self.delay = 0.01
        self.prompts, self.read_ahead_prompts = [], []
        self.asked = []  # the whole of each prompt
        self.open_chats = self.open_generations = 0

    def open(self):
        self.open_chats += 1
        return self

    def close(self):
        self.open_chats -= 1

    async def read_ahead(self, prompt):
        self.read_ahead_prompts.append([(message.role, message.text) for message in prompt.messages])

    def generate(self, prompt):
        self.asked.append(prompt)
        self.open_generations += 1
        self.prompts.append([(message.role, message.text) for message in prompt.messages])
        return _Generation(self, self.answer(prompt.messages[-1].text), prompt.max_tokens)


class _Generation:
    def __init__(self, mind, script, max_tokens):
        self._steps = deque([f" {word}" for word in script.split()] if isinstance(script, str) else script)
        self._mind, self._delay, self._max_tokens = mind, mind.delay, max_tokens
        self.usage = Usage()

    def close(self):
        self._mind.open_generations -= 1

    async def next(self, urgency):
        await asyncio.sleep(self._delay)
        while self._steps and isinstance(self._steps[0], int | float):
            await asyncio.sleep(self._steps.popleft())
        if not self._steps:
            return None
        if self.usage.output_tokens == self._max_tokens:
            self.usage = Usage(1, self._max_tokens, cut_short=True)
            return None
        if isinstance(step := self._steps.popleft(), Exception):
            raise step
        self.usage = Usage(1, self.usage.output_tokens + 1)
        return step


class Hiss(Voice):
    """A voice whose every word is a swell of noise, unless `sound` says otherwise."""

    piecewise = True

    def __init__(self):
        self.delay, self.error = 0.02, None
        self.pieces = []
        self.open_speakers = 0
        rng, length = np.random.default_rng(0), round(AGENT_WORD_S * 22050)
        self.sound = lambda word: rng.normal(0, 0.1, length) * (0.3 + np.hanning(length))

    def open(self, speed, language):
        self.open_speakers += 1
        return self

    def close(self):
        self.open_speakers -= 1

    async def say(self, words, ahead, urgency):
        self.pieces.append((" ".join(words), ahead))
        await asyncio.sleep(self.delay)
        if self.error:
            raise self.error
        marks = [(place + 0.5) * AGENT_WORD_S for place in range(len(words))]
        yield Speech(Audio(join(map(self.sound, words)), 22050), marks)


def engines():
    return Engines(Loudness(), Ears(), Punctuation(), Mind(), Hiss())


def spec(stage, name, engine, **options):
    async def start(site):
        return engine

    return Spec(stage, Kind("scripted", start), name, options=options)


def pool(engines, others=(), language="en"):
    """With `engines` as its defaults, and the specs `others` to choose from."""
    asr, llm, tts = (
        [spec(stage, stage, getattr(engines, stage)), *(other for other in others if other.stage in stages)]
        for stage, stages in (("asr", ["asr"]), ("llm", ["llm", "e2e"]), ("tts", ["tts"]))
    )
    menu = Menu(spec("vad", "vad", engines.vad), spec("turn", "turn", engines.turn), asr, llm, tts)
    return Pool(menu, Machine(Path("unused")), language)
