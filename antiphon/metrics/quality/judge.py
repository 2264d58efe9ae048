"""A second recogniser's transcript of each turn."""

from collections.abc import Sequence
from pathlib import Path

from antiphon.engines.asr import whisper
from antiphon.engines.asr.whisper.model import Model
from antiphon.engines.models import runtime
from antiphon.engines.models.store import prepare
from antiphon.engines.worker import usual_threads
from antiphon.languages import AUTO
from antiphon.metrics.quality.clips import clips
from antiphon.metrics.quality.turns import Turn


def transcribe(recording: Path, turns: Sequence[Turn], name: str, cache: Path) -> list[str]:
    runtime.use_threads(usual_threads())
    model = Model(prepare(whisper.recipe(name), cache))
    heard = [""] * len(turns)
    for index, clip in clips(recording, turns):
        language = None if turns[index].language == AUTO else turns[index].language
        # The live text is not given as a draft, so that the judge owes nothing to it.
        heard[index] = f"{heard[index]} {model.transcribe(clip, '', language).text}".strip()
    return heard
