"""Spoken clips from texts: the suites' starter sets, and `antiphon bench synth`.

async with Studio.from_settings(settings) as studio:
    cue = Cue("Is it raining?", gender="male", noise=Noise("traffic", snr_db=10))
    if not (reason := studio.cannot(cue)):
        spoken = await studio.make(cue)
"""

from antiphon.benchmarks.synth.cue import CannotMake, Cue, Interferer, Noise, Spoken, Unintelligible
from antiphon.benchmarks.synth.scene import Scene, compose
from antiphon.benchmarks.synth.studio import Studio

__all__ = ["CannotMake", "Cue", "Interferer", "Noise", "Scene", "Spoken", "Studio", "Unintelligible", "compose"]
