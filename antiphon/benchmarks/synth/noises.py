"""Backgrounds: made to sound like places, or cut from the user's recordings. Their level is set by the mix."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import signal

from antiphon.audio import Audio
from antiphon.audio.effects import at_level, coloured_noise, looped, reverberate
from antiphon.audio.files import read_audio
from antiphon.benchmarks.synth.cue import RATE
from antiphon.errors import InputError

BABBLE = "babble"
CHATTER = (
    "We moved the meeting to the small room because the painters had not finished.",
    "She said the train was late again, so they walked the rest of the way.",
    "The soup here is better on weekdays, when the owner does the cooking.",
    "My neighbour has been building that fence since the end of last winter.",
)
TALKERS = 8
_RECORDINGS = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a")


def filtered(sound: np.ndarray, kind: str, hertz: float | tuple[float, float], order: int = 4) -> np.ndarray:
    """Through a Butterworth filter, forwards only."""
    return np.asarray(signal.sosfilt(signal.butter(order, hertz, kind, fs=RATE, output="sos"), sound))


def _traffic(length: int, rng: np.random.Generator) -> np.ndarray:
    """A rumble, and every few seconds a car: tyres that swell and fade, and an engine whose pitch drops."""
    time = np.arange(length) / RATE
    sound = at_level(filtered(coloured_noise(length, rng, 1), "bandpass", (50, 900), 2), -6)
    tyres = at_level(filtered(coloured_noise(length, rng, 0.5), "bandpass", (400, 2500), 1), 0)
    for due in np.arange(0, time[-1], 3.0):
        near = slice(max(0, round((due - 6) * RATE)), round((due + 9) * RATE))
        since = (time[near] - due - rng.uniform(0, 3)) / rng.uniform(0.5, 1.2)
        phase = 2 * np.pi * np.cumsum(rng.uniform(55, 110) * (1 - 0.06 * np.tanh(since))) / RATE
        engine = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 7))
        sound[near] += (tyres[near] + 0.4 * engine) * rng.uniform(0.7, 1.5) / (1 + since**2)
    return sound


def _hum(length: int, rng: np.random.Generator) -> np.ndarray:
    """A machine on the mains, and its fan."""
    phase = 2 * np.pi * rng.choice([100, 120]) * np.arange(length) / RATE
    buzz = sum(np.sin(harmonic * phase + rng.uniform(0, 2 * np.pi)) / harmonic for harmonic in range(1, 16))
    return np.asarray(at_level(np.asarray(buzz), 0) + at_level(coloured_noise(length, rng, 0.6), -10))


def _rain(length: int, rng: np.random.Generator) -> np.ndarray:
    """A wash, and near drops that ring for a few milliseconds."""
    impacts = (rng.random(length) < 120 / RATE) * rng.laplace(size=length)
    drops = signal.fftconvolve(impacts, rng.normal(size=200) * np.exp(-np.arange(200) / 30))[:length]
    wash = at_level(coloured_noise(length, rng, 0.3), 0)
    return filtered(wash + at_level(drops, -2), "bandpass", (500, 8000), 1)


def _white(length: int, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(size=length)


SYNTHETIC = {"traffic": _traffic, "hum": _hum, "rain": _rain, "white": _white}
KINDS = (BABBLE, *SYNTHETIC)


def babble(speech: Sequence[Audio], length: int, rng: np.random.Generator) -> np.ndarray:
    """A room of talkers, each at a pitch and pace of their own."""
    crowd = np.zeros(length)
    for talker in range(TALKERS):
        voice = Audio(speech[talker % len(speech)].samples, RATE + 600 * int(rng.integers(-6, 7))).resampled(RATE)
        crowd += at_level(looped(voice.samples, length, rng), rng.uniform(-3, 0))
    return reverberate(crowd, rng, RATE // 2, wet=1.0)


def recordings(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    if not (files := sorted(path for path in source.glob("[!.]*") if path.suffix.lower() in _RECORDINGS)):
        raise InputError(f"{source}: expected a recording of noise, or a folder of them ({', '.join(_RECORDINGS)})")
    return files


def recorded(source: Path, length: int, rng: np.random.Generator) -> tuple[np.ndarray, str]:
    """A stretch of one of the recordings, and its name."""
    files = recordings(source)
    file = files[rng.integers(len(files))]
    noise = read_audio(file)
    stretch = looped(noise.samples - noise.samples.mean(), length * noise.rate // RATE + 1, rng)
    return np.resize(Audio(stretch, noise.rate).resampled(RATE).samples, length), file.name
