"""Piper as the worker runs it: a sentence is spoken while it is still being written.

Each piece is planned with the whole sentence so far around it, and only its own frames are kept. The pieces are
joined before the vocoder, which then makes one unbroken waveform of them, a slice at a time.
"""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Audio, Samples, decibels, join
from antiphon.engines.models.runtime import Session
from antiphon.engines.tts import Speech
from antiphon.engines.tts.piper.phonemes import Phonemiser

HOP = 256  # samples in a frame
VOCODER_REACH = 10  # frames on either side that shape a frame's samples
FLOW_REACH = 32
FIRST_SLICE, SLICE = 16, 96  # frames
CONTEXT_WORDS = 12  # of what has been said already
QUIET_DB = -44
LONGEST_PAUSE_S = 0.22  # a longer one sounds like the end of the reply
GAIN = 1.25


class Model:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self.rate: int = config["audio"]["sample_rate"]
        self._inference, self._phonemise = config["inference"], Phonemiser(config)
        self._planner, self._flow, self._vocoder = (
            Session(folder / f"{s}.onnx") for s in ("planner", "flow", "vocoder")
        )
        self.open().say(["Hello."], None, 1)

    def open(self) -> "Speaker":
        return Speaker(self)

    def plan(self, words: Sequence[str], speed: float) -> tuple[NDArray[np.float32], list[int]]:
        """The frames of these words, and the edges of each word among them."""
        ids, starts = self._phonemise(words)
        scales = [self._inference["noise_scale"], self._inference["length_scale"] / speed, self._inference["noise_w"]]
        plan = self._planner.run(
            {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": np.array(scales, np.float32)}
        )
        ends = np.cumsum(plan["durations"].ravel()).astype(int)
        return plan["prior"], [0, *(ends[start - 1] for start in starts[1:]), ends[-1]]

    def latent(self, prior: NDArray[np.float32], first: int, last: int) -> NDArray[np.float32]:
        margin = min(first, FLOW_REACH)
        part = prior[..., first - margin : last + FLOW_REACH]
        latent = self._flow.run({"prior": part, "mask": np.ones((1, 1, part.shape[-1]), np.float32)})["latent"]
        return latent[..., margin : margin + last - first]

    def samples(self, latent: NDArray[np.float32], first: int, last: int) -> Samples:
        margin = min(first, VOCODER_REACH)
        samples = self._vocoder.run({"latent": latent[..., first - margin : last + VOCODER_REACH]})["output"].ravel()
        return np.asarray(GAIN * samples[margin * HOP : (margin + last - first) * HOP]).clip(-1, 1)


class Speaker:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._longest_pause = round(LONGEST_PAUSE_S * model.rate / HOP)
        self._quiet = self._longest_pause  # frames in a row; starting full drops the silence before the reply
        self._began = False
        self._start_sentence()

    def _start_sentence(self) -> None:
        self._said: list[str] = []
        self._latent: NDArray[np.float32] | None = None
        self._rendered = self._renderable = 0
        self._marks: list[int] = []
        self._ended = False

    def say(self, words: Sequence[str], ahead: str | None, speed: float) -> tuple[Speech, bool]:
        if self._ended:
            self._start_sentence()
        before, self._ended = self._said[-CONTEXT_WORDS:], ahead is None
        length = 0 if self._latent is None else self._latent.shape[-1]
        if words:
            prior, edges = self._model.plan([*before, *words, *([ahead] if ahead else [])], speed)
            edges = edges[len(before) : len(before) + len(words) + 1]
            self._marks += [length + (a + b) // 2 - edges[0] for a, b in itertools.pairwise(edges)]
            piece = self._model.latent(prior, edges[0], edges[-1])
            self._latent = piece if self._latent is None else np.concatenate([self._latent, piece], -1)
            self._said += words
            length += piece.shape[-1]
        # The last frames wait for their neighbours, or the joint would click.
        self._renderable = length if self._ended else max(self._rendered, length - VOCODER_REACH)
        return self.render()

    def render(self) -> tuple[Speech, bool]:
        """The next slice, and whether another is ready."""
        first, rate = self._rendered, self._model.rate
        last = self._rendered = min(self._renderable, first + (SLICE if self._began else FIRST_SLICE))
        samples = join([]) if self._latent is None or first == last else self._model.samples(self._latent, first, last)
        kept: list[Samples] = []
        places = []  # of each frame among those that are kept
        for frame in samples.reshape(-1, HOP):
            places.append(len(kept))
            self._quiet = self._quiet + 1 if decibels(frame) < QUIET_DB else 0
            if self._quiet <= self._longest_pause:
                kept.append(frame if self._began else frame * np.linspace(0, 1, HOP, dtype=np.float32) ** 0.25)
                self._began = True
        more = last < self._renderable
        due = [mark for mark in self._marks if mark < last or (self._ended and not more)]
        del self._marks[: len(due)]
        marks = [[*places, len(kept)][min(mark, last) - first] * HOP / rate for mark in due]
        return Speech(Audio(join(kept), rate), marks), more
