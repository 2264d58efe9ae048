"""Lays a voice's clips end to end as the agent's side of a call, which is what the quality measures take."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from antiphon.audio import Audio, join
from antiphon.audio.files import read_audio
from antiphon.audio.hops import RATE
from antiphon.benchmarks.suites.modules.results import Voiced
from antiphon.metrics.quality import Quality, QualityOptions, Turn
from antiphon.metrics.quality.assessment import assess_sound

_BETWEEN = Audio.silence(0.5, RATE).samples


def listen(
    folder: Path, clips: Sequence[Voiced], language: str, options: QualityOptions
) -> tuple[Quality, dict[str, list[str]]]:
    """The scores, and what each recogniser heard in each clip."""
    with tempfile.TemporaryDirectory() as scratch:
        recording, turns = Path(scratch, "voice.flac"), []
        with soundfile.SoundFile(recording, "w", RATE, 2) as file:
            for clip in clips:
                speech = read_audio(folder / clip.file).resampled(RATE).samples[-round(clip.seconds * RATE) :]
                start, sound = (file.frames + len(_BETWEEN)) / RATE, join([_BETWEEN, speech]).clip(-1, 1)
                file.write(np.column_stack([np.zeros_like(sound), sound]))
                turns.append(Turn("agent", start, file.frames / RATE, clip.text, language))
        return assess_sound(recording, turns, options)
