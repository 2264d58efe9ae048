"""Clips laid on one timeline, at known times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from antiphon.audio import Audio
from antiphon.benchmarks.synth.cue import RATE, Span, Spoken
from antiphon.benchmarks.synth.mixing import unclipped


@dataclass(frozen=True)
class Scene:
    audio: Audio
    spans: tuple[Span, ...]  # of each clip's speech, in the order given
    pauses: tuple[Span, ...]


def compose(clips: Sequence[tuple[float, Spoken]], *, tail_s: float = 0.0, seconds: float = 0.0) -> Scene:
    """Each clip's speech starts at its time, and clips may overlap.

    The scene lasts `tail_s` beyond the last word, and at least `seconds`.
    """
    spans = tuple((at, at + clip.end - clip.start) for at, clip in clips)
    layers = [(round((at - clip.start) * RATE), clip.audio.resampled(RATE).samples) for at, clip in clips]
    least = round(max(seconds, *(end + tail_s for _, end in spans)) * RATE)
    sound = np.zeros(max(least, *(first + len(samples) for first, samples in layers)))
    for first, samples in layers:
        kept = samples[max(0, -first) :]
        sound[max(0, first) :][: len(kept)] += kept
    pauses = [(at - clip.start + first, at - clip.start + last) for at, clip in clips for first, last in clip.pauses]
    return Scene(unclipped(sound), spans, tuple(pauses))
