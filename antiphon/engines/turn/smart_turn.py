"""Pipecat's Smart Turn v3, which judges by sound alone."""

import shutil
from pathlib import Path

import numpy as np

from antiphon.audio import Audio
from antiphon.audio.hops import HOP, RATE
from antiphon.engines.asr import Transcript
from antiphon.engines.kind import Kind, Site
from antiphon.engines.models.runtime import Session
from antiphon.engines.models.store import Recipe
from antiphon.engines.turn import TurnDetector
from antiphon.engines.worker import Remote, Urgency

REPOSITORY = "pipecat-ai/smart-turn-v3"
SECONDS, BANDS = 8, 80
PAUSE_S = 0.14  # it was trained on about 200 ms of closing silence, and is asked sooner than that


def recipe(name: str) -> Recipe:
    return Recipe(name, name, ("smart-turn-v3.2-cpu.onnx",), f"{__name__}:convert", version=1)


def convert(source: Path, target: Path) -> None:
    shutil.copyfile(source, target / "model.onnx")


class SmartTurn(TurnDetector):
    def __init__(self, model: Remote) -> None:
        self._model = model

    async def judge(self, audio: Audio, transcript: Transcript) -> float:
        return float(await self._model.call(Urgency.NOW, "judge", audio))


class Model:
    def __init__(self, folder: Path) -> None:
        self._session = Session(folder / "model.onnx")
        self.judge(Audio.silence(1, RATE))

    def judge(self, audio: Audio) -> float:
        from antiphon.audio.mel import log_mel  # heavy, and needed in the worker alone

        samples = np.pad(audio.at(RATE), (SECONDS * RATE, round(PAUSE_S * RATE)))[-SECONDS * RATE :]
        samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        features = log_mel(samples, BANDS, SECONDS * RATE // HOP)
        (probability,) = self._session.run({"input_features": features[None]}).values()  # named logits, but is not
        return float(probability.item())


async def _start(site: Site) -> SmartTurn:
    return SmartTurn(await site.host(f"{__name__}:Model", site.folder))


KIND = Kind(
    "Pipecat's Smart Turn v3.2, by sound alone; many languages",
    _start,
    takes="a hub name or its .onnx file",
    default=REPOSITORY,
    recipe=recipe,
    embedded=True,
)
