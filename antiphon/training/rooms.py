"""Makes one recording sound like many: another voice, room, background, level and line."""

from collections.abc import Sequence

import numpy as np

from antiphon.audio import Audio, Samples, decibels
from antiphon.audio.effects import at_level, coloured_noise, looped, reverberate, through_phone
from antiphon.audio.hops import RATE

PAUSE_S = 0.7


def then_pause(speech: Samples, backgrounds: Sequence[Samples], rng: np.random.Generator) -> Samples:
    """True ends and cuts get the same pause, so that it says nothing of which is which."""
    if rng.random() < 0.7:
        speech = Audio(speech, RATE + 200 * int(rng.integers(-10, 11))).resampled(RATE).samples
    sound = np.pad(speech, (RATE // 2, round(PAUSE_S * RATE))).astype(np.float64)
    if rng.random() < 0.35:
        sound = reverberate(sound, rng, round(rng.uniform(0.15, 0.5) * RATE))
    if rng.random() < 0.3:
        sound = _cheap_microphone(sound, rng)
    level = rng.uniform(-38, -16)
    sound *= 10 ** ((level - decibels(sound[RATE // 2 :][: len(speech)])) / 20)
    sound += at_level(rng.normal(size=len(sound)), rng.uniform(-80, -68))
    if rng.random() < 0.35:
        sound += at_level(_background(len(sound), backgrounds, rng), level - rng.uniform(10, 35))
    audio = Audio(sound.clip(-1, 1).astype(np.float32), RATE)
    if rng.random() < 0.2:
        audio = through_phone(audio).resampled(RATE)
    return audio.samples


def _cheap_microphone(sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Muffled, and overdriven."""
    taper = np.hanning(int(rng.integers(5, 14)))
    sound = np.convolve(sound, taper / taper.sum(), "same") + 0.1 * sound
    return np.asarray(np.tanh(sound * rng.uniform(0.5, 3) / np.abs(sound).max()))


def _background(length: int, recorded: Sequence[Samples], rng: np.random.Generator) -> np.ndarray:
    if recorded and rng.random() < 0.6:
        return looped(recorded[int(rng.integers(len(recorded)))], length, rng)
    return coloured_noise(length, rng)
