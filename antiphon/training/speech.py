"""The built-in sentences, spoken by synthetic voices: whole, and broken off where a speaker might stop to think."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from antiphon.audio import Audio
from antiphon.audio.manifest import Clip, speech_span
from antiphon.engines import catalogue
from antiphon.engines.kind import Machine
from antiphon.engines.worker import usual_threads
from antiphon.recital import recite_all

SYNTHETIC = "synthetic"
SENTENCES = Path(__file__).with_name("sentences.txt")
MARGIN_S = 0.3


def synthesise(voices: Sequence[str], cache: Path) -> list[Clip]:
    rng = random.Random(0)
    lines = [line for line in SENTENCES.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    rng.shuffle(lines)
    clips = []
    for number, voice in enumerate(voices):
        print(f"Synthesising with {voice}")
        # Every other voice says each very short turn as well, or brevity alone would count against an ending.
        share = [
            line
            for i, line in enumerate(lines)
            if i % len(voices) == number or (line.count(" ") < 4 and (i + number) % 2)
        ]
        texts = [text for line in share for text in _readings(line, rng)]
        spec, machine = catalogue.parse("tts", voice), Machine(cache, threads=usual_threads())
        for (text, unfinished), audio in zip(texts, recite_all([t for t, _ in texts], spec, machine), strict=True):
            padded = Audio(np.pad(audio.samples, round(MARGIN_S * audio.rate)), audio.rate)
            span = speech_span(padded)
            clips.append(
                Clip(Path(voice), padded, "question", *span, unfinished=unfinished, text=text, source=SYNTHETIC)
            )
    return clips


def _readings(line: str, rng: random.Random) -> list[tuple[str, bool]]:
    parts = line.split(" | ")
    if len(parts) == 1:
        return [(line, False)]
    start = " ".join(parts[: rng.randrange(1, len(parts))])
    return [(" ".join(parts), False), (start if start[-1] in ".,?!" else f"{start},", True)]
