"""The log-mel spectrogram that Whisper and its relatives take."""

import functools

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.typing import NDArray

from antiphon.audio.hops import HOP
from antiphon.audio.samples import Samples

FFT = 400
_TAPER = np.hanning(FFT + 1)[:-1].astype(np.float32)


@functools.cache
def _filters(bands: int) -> NDArray[np.float32]:
    return np.asarray(FeatureExtractor(bands).mel_filters)


def log_mel(samples: Samples, bands: int, frames: int) -> NDArray[np.float32]:
    """The clip, padded with silence to `frames`. Only the clip goes through the transform."""
    padded = np.pad(np.pad(samples, (0, FFT)), FFT // 2, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, FFT)[::HOP][:frames]
    spectrum = np.fft.rfft(windows * _TAPER)
    power = spectrum.real**2 + spectrum.imag**2
    levels = np.full((bands, frames), -10, np.float32)
    levels[:, : len(windows)] = np.log10((_filters(bands) @ power.T).clip(1e-10))
    return np.asarray((levels.clip(levels.max() - 8) + 4) / 4)
