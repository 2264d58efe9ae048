"""A synthetic set of clips, for running the scenarios with no recordings at hand."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import filelock
import numpy as np
import soundfile

from antiphon.audio import Audio
from antiphon.audio.files import make_folder
from antiphon.audio.manifest import Clip, speech_span
from antiphon.benchmarks.runs import write_text
from antiphon.benchmarks.runs.items import digest
from antiphon.recital import recite_all
from antiphon.settings import Settings

# No commas: a pause spliced into the middle of any of these must fall inside a phrase.
_QUESTIONS = (
    "How long should I boil an egg for a soft yolk?",
    "What is the tallest mountain in South America?",
    "Can you suggest a name for a small grey cat?",
    "Why do the leaves change colour in the autumn?",
    "I would like a recipe that uses up stale bread.",
    "Which planet in our solar system has the most moons?",
    "Tell me something surprising about the deep sea.",
    "How do I get a coffee stain out of a cotton shirt?",
    "What should I pack for a weekend in the mountains?",
    "Please explain the difference between a frog and a toad.",
    "How many players are there on a volleyball team?",
    "I need an idea for my sister's birthday present.",
    "What language do most people speak in Brazil?",
    "Give me one good reason to learn the piano.",
    "How often does a tomato plant need to be watered?",
    "Who painted the ceiling of the Sistine Chapel?",
    "My bicycle makes a clicking sound when I go uphill.",
    "What is a polite way to turn down an invitation?",
    "Recommend a board game for a family of four.",
    "How far away is the moon from the earth?",
    "Is it safe to keep cooked rice in the fridge overnight?",
    "I am looking for a short novel to read on the train.",
    "Where do swallows go during the cold months?",
    "What can I use instead of butter in a cake?",
    "Help me think of a title for my school project.",
    "Why does the sea taste so much saltier than a lake?",
    "Could you describe how a compass finds the north?",
    "I want to start running but I get tired very quickly.",
    "What is the capital of New Zealand?",
    "How do bees make honey?",
    "Tell me a joke about penguins.",
    "When did people first fly?",
    "What rhymes with window?",
    "Do fish ever sleep?",
    "Name three kinds of cheese.",
    "How many days are in a leap year?",
    "What causes thunder?",
    "Say good morning in Italian.",
    "Which bird is the fastest?",
    "Why do we yawn?",
)
_MANIFEST = "manifest.jsonl"
_LONG_QUESTIONS = 28
_BACKCHANNELS = ("Yeah.", "Uh huh.", "Okay.", "Right.", "I see.", "Sure.", "Yes.", "Got it.", "Oh, okay.")
_STOPS = ("Stop.", "Wait.", "Hold on.", "No, stop.")
_PAUSES_S = (0.4, 0.55, 0.7, 0.9)
_MARGIN_S = 0.3
_BURST_RATE = 24_000
# Length in seconds, pitch in Hz and the share of hiss: from a tap and a knock to a yap, a beep and a sneeze.
_BURSTS = (
    (0.08, 1800, 0.6),
    (0.12, 180, 0.2),
    (0.15, 900, 1.0),
    (0.25, 520, 0.3),
    (0.3, 1000, 0.0),
    (0.35, 260, 0.8),
    (0.5, 400, 0.1),
    (0.6, 700, 0.9),
)


def starter_folder(settings: Settings) -> Path:
    """Made once for each voice, which never says a text twice alike. The manifest is written last."""
    voice = settings.menu.voices[0]
    recipe = [voice.source, dict(voice.options), _QUESTIONS, _BACKCHANNELS, _STOPS, _PAUSES_S, _BURSTS]
    folder = settings.machine.cache / "starters" / f"turns-{digest(recipe)}"
    make_folder(folder)
    with filelock.FileLock(folder / ".lock"):
        if not (folder / _MANIFEST).exists():
            clips = starter_clips(lambda texts: recite_all(texts, voice, settings.machine))
            write_text(folder / _MANIFEST, "".join(_store(clip, folder) for clip in clips))
    return folder


def _store(clip: Clip, folder: Path) -> str:
    """Returns its line of the manifest."""
    name = f"{clip.kind}-{clip.path.name}.flac"
    soundfile.write(folder / name, clip.audio.samples.clip(-1, 1), clip.audio.rate, "PCM_16")
    labels = ("kind", "start", "end", "pauses", "spliced", "burst", "text")
    return json.dumps({"file": name} | {label: getattr(clip, label) for label in labels}) + "\n"


def starter_clips(synthesise: Callable[[Sequence[str]], list[Audio]]) -> list[Clip]:
    spoken = {"question": _QUESTIONS, "backchannel": _BACKCHANNELS, "stop": _STOPS}
    lines = [(kind, number, text) for kind, texts in spoken.items() for number, text in enumerate(texts)]
    recordings = synthesise([text for *_, text in lines])
    clips = [_clip(kind, number, audio, text) for (kind, number, text), audio in zip(lines, recordings, strict=True)]
    clips += [_with_pause(question, number) for number, question in enumerate(clips[:_LONG_QUESTIONS])]
    clips += [replace(_clip("noise", number, _burst(*shape)), burst=True) for number, shape in enumerate(_BURSTS)]
    return clips


def _clip(kind: str, number: int, audio: Audio, text: str = "") -> Clip:
    padded = Audio(np.pad(audio.samples, round(_MARGIN_S * audio.rate)), audio.rate)
    return Clip(Path(kind, f"{number:02}"), padded, kind, *speech_span(padded), text=text)


def _with_pause(question: Clip, number: int) -> Clip:
    """Splice silence in at the quietest moment of the middle third, which keeps the intonation unfinished."""
    samples, rate = question.audio.samples, question.audio.rate
    first, last = (round(float(time) * rate) for time in np.linspace(question.start, question.end, 4)[1:3])
    energy = np.convolve(samples[first:last] ** 2, np.ones(rate // 50), "valid")
    cut = first + int(energy.argmin()) + rate // 100
    pause = Audio.silence(_PAUSES_S[number % len(_PAUSES_S)], rate)
    return replace(
        question,
        path=Path("hesitation", question.path.name),
        audio=Audio(np.insert(samples, cut, pause.samples), rate),
        kind="hesitation",
        end=question.end + pause.seconds,
        pauses=((cut / rate, cut / rate + pause.seconds),),
        spliced=True,
    )


def _burst(seconds: float, pitch_hz: int, hiss_share: float) -> Audio:
    time = np.arange(round(seconds * _BURST_RATE)) / _BURST_RATE
    hiss = np.random.default_rng(pitch_hz).uniform(-1, 1, len(time))
    sound = hiss_share * hiss + (1 - hiss_share) * np.sin(2 * np.pi * pitch_hz * time)
    return Audio((0.5 * sound * np.exp(-3 * time / seconds)).astype(np.float32), _BURST_RATE)
