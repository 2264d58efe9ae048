"""Trains the end-of-turn head from recorded and synthesised turns."""

from collections.abc import Sequence
from pathlib import Path

from antiphon.audio.files import make_folder
from antiphon.audio.manifest import read_manifest
from antiphon.errors import InputError
from antiphon.training import fitting
from antiphon.training.examples import collect
from antiphon.training.speech import synthesise

TURN_KINDS = ("question", "hesitation", "read")


def train(folders: Sequence[Path], voices: Sequence[str], out: Path, cache: Path) -> None:
    """Writes head.npz, and for each recorded source a head that never saw it."""
    make_folder(out)
    clips = [clip for folder in folders for clip in read_manifest(folder)]
    turns = [clip for clip in clips if clip.kind in TURN_KINDS]
    backgrounds = [clip.audio for clip in clips if clip.kind == "noise" and not clip.burst]
    if not turns and not voices:
        raise InputError(f"nothing to train on: give --voice, or --data with clips of kind {', '.join(TURN_KINDS)}")
    examples = collect([*turns, *synthesise(voices, cache)], backgrounds, cache)
    fitting.fit_and_report(examples, out)
