"""How the agent speaks before an overlap, after it, and when there is none."""

import importlib.util
from collections.abc import Sequence

import numpy as np

from antiphon.audio import Audio, join
from antiphon.benchmarks.listener import Word, speech_segments

Features = dict[str, float]  # one that could not be measured is absent
RATE = "Speaking rate"
UNITS = {RATE: "words/min", "Pitch": "Hz", "Pitch SD": "Hz", "Intensity": "dB", "Intensity SD": "dB"}
_STEP_S, _LOWEST_HZ, _HIGHEST_HZ = 0.01, 50, 600
_SHORTEST_S = 0.1  # Praat needs a few periods of the lowest pitch
_NO_SOUND_DB = -190


def has_praat() -> bool:
    return importlib.util.find_spec("parselmouth") is not None


def split_time(words: Sequence[Word], overlap_end: float) -> float:
    """The start of the first word that is not over when the overlap ends."""
    return next((word.start for word in words if word.end >= overlap_end), words[-1].end if words else overlap_end)


def around(audio: Audio, words: Sequence[Word], overlap_end: float) -> dict[str, Features]:
    before = [word for word in words if word.end < overlap_end]
    pre, post = np.split(audio.samples, [round(split_time(words, overlap_end) * audio.rate)])
    return {
        "before": features(Audio(pre, audio.rate), before),
        "after": features(Audio(post, audio.rate), words[len(before) :]),
    }


def features(audio: Audio, words: Sequence[Word]) -> Features:
    seconds = words[-1].end - words[0].start if words else 0
    found = {RATE: 60 * len(words) / seconds} if seconds > 0 else {}
    if audio.seconds < _SHORTEST_S or not has_praat():
        return found
    spans = speech_segments(audio, min_speech_ms=60, min_silence_ms=50)
    speech = join(audio.samples[round(start * audio.rate) : round(end * audio.rate)] for start, end in spans)
    return found | _voice(Audio(speech, audio.rate))


def _voice(speech: Audio) -> Features:
    import parselmouth

    if speech.seconds < _SHORTEST_S:
        return {}
    sound = parselmouth.Sound(speech.samples.astype(np.float64), speech.rate)
    pitch = sound.to_pitch(_STEP_S, _LOWEST_HZ, _HIGHEST_HZ).selected_array["frequency"]
    intensity = sound.to_intensity(time_step=_STEP_S).values.ravel()
    found: Features = {}
    for name, frames in (("Pitch", pitch[pitch > 0]), ("Intensity", intensity[intensity > _NO_SOUND_DB])):
        if len(frames) > 1:
            found |= {name: float(frames.mean()), f"{name} SD": float(frames.std(ddof=1))}
    return {name: value for name, value in found.items() if value}
