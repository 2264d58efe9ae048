"""What happens to a sound on its way to a listener: rooms, backgrounds, levels and lines."""

import numpy as np

from antiphon.audio.codecs import CODECS
from antiphon.audio.samples import Audio, decibels


def at_level(sound: np.ndarray, level_db: float, measured: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Scaled so that the samples that `measured` picks have this mean power."""
    return np.asarray(sound * 10 ** ((level_db - decibels(sound[measured])) / 20))


def reverberate(sound: np.ndarray, rng: np.random.Generator, length: int, wet: float | None = None) -> np.ndarray:
    """The echoes fall by 60 dB in `length` samples. `wet` is their amplitude against the direct sound's, or random."""
    response = rng.normal(size=length) * 10 ** np.linspace(0, -3, length)
    response *= (rng.uniform(0.1, 1.0) if wet is None else wet) / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(sound) + length).bit_length()
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))[: len(sound)]


def coloured_noise(length: int, rng: np.random.Generator, slope: float | None = None) -> np.ndarray:
    """A slope of 0 is white, 0.5 pink and 1 brown; without one, it is somewhere among them."""
    size = 1 << length.bit_length()
    spectrum = np.fft.rfft(rng.normal(size=size))
    slope = rng.uniform(0, 1) if slope is None else slope
    return np.fft.irfft(spectrum / (50 + np.arange(len(spectrum))) ** slope)[:length]


def looped(sound: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """From a random place on, and round again if it is too short."""
    return np.resize(np.roll(sound, rng.integers(len(sound))), length)


def through_phone(audio: Audio) -> Audio:
    """Coded as G.711 and decoded, at 8 kHz."""
    line = CODECS["audio/pcmu"]
    return line.decode(line.encode(audio.resampled(line.rate)))
