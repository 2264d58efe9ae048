"""Ends and pauses, each seen exactly as a live call sees it: same detector, same moment, same recogniser."""

import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from tqdm import tqdm

from antiphon.audio import Audio, Samples
from antiphon.audio.hops import HOP, RATE
from antiphon.audio.manifest import Clip
from antiphon.dialogue.hearing.voicing import Voicing
from antiphon.engines.asr import Transcript, whisper
from antiphon.engines.asr.whisper.model import Model
from antiphon.engines.models.store import prepare
from antiphon.engines.vad.silero import Silero
from antiphon.training.rooms import then_pause
from antiphon.training.speech import SYNTHETIC

LONGEST_S, PREFIX_S = 6, 0.35
CLEAR_OF_EDGES_S = 0.25
# How many ends, takes of each natural pause, and cuts each clip gives.
TAKES = {"recorded": (8, 4, 12), "read": (3, 1, 5), SYNTHETIC: (2, 0, 2)}


@dataclass(frozen=True)
class Example:
    transcript: Transcript
    kind: str  # end, natural or cut
    source: str

    @property
    def whole_sentence(self) -> bool:
        return self.transcript.text.endswith((".", "?", "!")) and not self.transcript.text.endswith("..")


def collect(clips: Sequence[Clip], backgrounds: Sequence[Audio], cache: Path) -> list[Example]:
    folder = prepare(whisper.recipe(whisper.BASE), cache)
    work = functools.partial(_examples, folder, [audio.resampled(RATE).samples for audio in backgrounds])
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        batches = tqdm(pool.map(work, clips, range(len(clips)), chunksize=8), "Listening", len(clips), unit="clip")
        return [example for batch in batches for example in batch]


@functools.cache
def _models(folder: Path) -> tuple[Silero, Model]:
    return Silero(), Model(folder)


def _examples(folder: Path, backgrounds: Sequence[Samples], clip: Clip, seed: int) -> list[Example]:
    vad, recogniser = _models(folder)
    rng, samples = np.random.default_rng(seed), clip.audio.resampled(RATE).samples
    examples, draft = [], clip.text
    for kind, time in _boundaries(clip, samples, rng):
        speech = samples[round(max(0, time - LONGEST_S) * RATE) : round(time * RATE)]
        heard = _until_last_pause(then_pause(speech, backgrounds, rng), Voicing(vad.open()))
        if heard is not None and (transcript := recogniser.transcribe(Audio(heard, RATE), draft)).text:
            examples.append(Example(transcript, kind, clip.source))
            draft = transcript.text if kind == "end" else draft
    return examples


def _boundaries(clip: Clip, samples: Samples, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    ends, naturals, cuts = TAKES[
        SYNTHETIC if clip.source == SYNTHETIC else "read" if clip.kind == "read" else "recorded"
    ]

    def after(time: float) -> float:
        """Half the time with the recording's own tail, and half with none, as a cut has none."""
        return time + float(rng.choice([0.02, 0.25]))

    yield from [("natural" if clip.unfinished else "end", after(clip.end)) for _ in range(ends)]
    for start, _ in clip.pauses:
        yield from [("cut" if clip.spliced else "natural", after(start)) for _ in range(naturals)]
    if not clip.unfinished and len(dips := _dips(clip, samples)):
        # Late cuts are the hard ones, since what comes before them may be a whole request.
        weights = dips / dips.sum()
        yield from [("cut", time) for time in rng.choice(dips, min(cuts, len(dips)), replace=False, p=weights)]


def _dips(clip: Clip, samples: Samples) -> np.ndarray:
    """The quietest moments inside the speech, which mostly fall between words."""
    power = np.convolve(np.square(samples[: len(samples) // HOP * HOP]).reshape(-1, HOP).mean(1), np.ones(3), "same")
    around = np.lib.stride_tricks.sliding_window_view(np.pad(power, 8, "edge"), 17)
    times = (np.flatnonzero((power == around.min(1)) & (power < around.max(1) / 6)) + 0.5) * HOP / RATE
    inside = (times > clip.start + CLEAR_OF_EDGES_S / 2) & (times < clip.end - CLEAR_OF_EDGES_S)
    for start, end in clip.pauses:
        inside &= (times < start - CLEAR_OF_EDGES_S) | (times > end + CLEAR_OF_EDGES_S / 2)
    return np.asarray(times[inside])


def _until_last_pause(sound: Samples, voicing: Voicing) -> Samples | None:
    edges = [
        (place, voicing.edge)
        for place in range(HOP, len(sound) + 1, HOP)
        if voicing.push(sound[place - HOP : place], wary=False)
    ]
    if not edges or voicing.on:
        return None
    return sound[max(0, edges[0][0] - round((edges[0][1] + PREFIX_S) * RATE)) : edges[-1][0]]
