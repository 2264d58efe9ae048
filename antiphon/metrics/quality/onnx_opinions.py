"""DNSMOS and PLCMOS, whose ONNX models come with the `speechmos` package."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from speechmos import dnsmos, plcmos

from antiphon.audio import Audio
from antiphon.metrics.quality.clips import mean_over_turns
from antiphon.metrics.quality.turns import Turn


def rate_dnsmos(recording: Path, replies: Sequence[Turn]) -> list[float]:
    def rate(clip: Audio) -> list[float]:
        scores = dnsmos.run(clip.samples, clip.rate)
        return [scores["ovrl_mos"], scores["p808_mos"]]

    return mean_over_turns(recording, replies, rate)


def rate_plcmos(recording: Path, replies: Sequence[Turn]) -> list[float]:
    def rate(clip: Audio) -> list[float]:
        np.random.seed(0)  # PLCMOS draws its raters from NumPy's global generator
        return [plcmos.run(clip.samples, clip.rate)["plcmos"]]

    return mean_over_turns(recording, replies, rate)
