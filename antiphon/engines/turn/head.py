"""The default turn detector: a small model over what Whisper has already computed, and the words."""

import asyncio
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Audio
from antiphon.engines.asr import Recogniser, Transcript, last_sentence, whisper
from antiphon.engines.kind import Kind, Site
from antiphon.engines.models.store import prepare
from antiphon.engines.turn import TurnDetector
from antiphon.engines.worker import Urgency
from antiphon.errors import ModelError
from antiphon.languages import ENGLISH

BUILT_IN = Path(__file__).with_name("head.npz")
FORMAT = 1
SLOTS = 4096


def text_features(text: str) -> NDArray[np.float32]:
    """How the last sentence opens and closes, hashed into a fixed number of slots."""
    sentence = last_sentence(text).lower()
    words = ["", "", *(re.sub(r"\d+", "0", word) for word in re.findall(r"[\w']+", sentence))]
    mark, first, length = re.sub(r".*\w", "", sentence)[-3:], "".join(words[2:3]), min(len(words) - 2, 8)
    names = (
        f"mark {mark}",
        f"last {words[-1]}",
        f"last two {words[-2]} {words[-1]}",
        f"before last {words[-2]}",
        f"suffix {words[-1][-2:]}",
        f"opens {first} {mark}",
        f"length {length} {mark}",
        f"opens with length {first} {min(length, 4)}",
    )
    features = np.zeros(SLOTS, np.float32)
    features[[zlib.crc32(name.encode()) % SLOTS for name in names]] = 1
    return features


def features(transcript: Transcript) -> NDArray[np.float32]:
    assert transcript.ending is not None
    return np.concatenate([transcript.ending, text_features(transcript.text)])


@dataclass(frozen=True)
class Weights:
    slopes: NDArray[np.float32]
    bias: float

    @classmethod
    def load(cls, path: Path = BUILT_IN) -> "Weights":
        try:
            with np.load(path) as stored:
                version, weights = int(stored["format"]), cls(stored["slopes"], float(stored["bias"]))
        except (OSError, KeyError, ValueError) as error:
            raise ModelError(f"cannot read the turn head {path}: {error}") from error
        if version != FORMAT:
            raise ModelError(f"the turn head {path} has format {version}, and this release reads format {FORMAT}")
        return weights

    def save(self, path: Path) -> None:
        np.savez(path, format=FORMAT, slopes=self.slopes.astype(np.float32), bias=self.bias)

    def probability(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.asarray(0.5 + 0.5 * np.tanh((features @ self.slopes + self.bias) / 2), np.float64)


class Head(TurnDetector):
    """`own_recogniser` is needed when a call's recogniser may not be the one that the head was trained on."""

    languages = (ENGLISH,)

    def __init__(self, weights: Weights, own_recogniser: Recogniser | None) -> None:
        self._weights, self._own_recogniser = weights, own_recogniser
        self.instant = own_recogniser is None

    async def judge(self, audio: Audio, transcript: Transcript) -> float:
        if transcript.ending is None and self._own_recogniser:
            transcript = await self._own_recogniser.transcribe(audio, transcript.text, Urgency.NOW, ENGLISH)
        return float(self._weights.probability(features(transcript)))


async def _start(site: Site) -> Head:
    weights = Weights.load(Path(site.spec.source) if site.spec.source else BUILT_IN)
    recognisers = [spec for spec in site.neighbours if spec.stage == "asr"]
    if recognisers and all(spec.kind is whisper.KIND and whisper.is_base(spec.source) for spec in recognisers):
        return Head(weights, None)
    folder = await asyncio.to_thread(prepare, whisper.recipe(whisper.BASE), site.machine.cache)
    return Head(weights, whisper.Whisper(await site.host(whisper.MODEL, folder), whisper.BASE))


KIND = Kind(
    "Antiphon's own, by sound and words; English only",
    _start,
    takes="a file from `antiphon train turn`",
    default="",
    embedded=True,
)
