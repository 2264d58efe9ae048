"""A Coqui model as the worker runs it."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from TTS.api import TTS
from TTS.utils.manage import ModelManager

from antiphon.audio import Audio
from antiphon.engines.kind import Device
from antiphon.engines.models.torch_setup import prepare_torch
from antiphon.engines.tts.tempo import at_speed
from antiphon.errors import InputError, ModelError
from antiphon.languages import ENGLISH, code_of


class Model:
    def __init__(self, source: str, speaker: str | None, device: Device, threads: int) -> None:
        place = prepare_torch(device, threads)
        logging.getLogger("TTS").setLevel(logging.ERROR)  # its warnings quote what is being said
        self._tts = (_from_folder(Path(source)) if Path(source).is_dir() else _from_catalogue(source)).to(place)
        speakers = self._tts.speakers or []
        if speaker and speaker not in speakers:
            raise InputError(f"it cannot speak as {speaker!r}; its voices are {', '.join(speakers) or 'only one'}")
        self._speaker = speaker or next(iter(speakers), None)
        self._languages = {code_of(name): name for name in self._tts.languages or []}
        self._network = self._tts.synthesizer.tts_model
        self._usual_length: float | None = getattr(self._network, "length_scale", None)
        self.speak("Hello.", 1, ENGLISH if ENGLISH in self._languages else next(iter(self._languages), ENGLISH))

    def speak(self, text: str, speed: float, language: str) -> Audio:
        if self._languages and language not in self._languages:
            raise InputError(f"this voice does not know the language {language!r}")
        if self._usual_length:
            self._network.length_scale = self._usual_length / speed
        samples = self._tts.tts(text, self._speaker, self._languages.get(language), split_sentences=False)
        audio = Audio(np.asarray(samples, np.float32), self._tts.synthesizer.output_sample_rate)
        return audio if self._usual_length else at_speed(audio, speed)


def _from_folder(folder: Path) -> Any:
    weights, config = folder / "model.pth", folder / "config.json"
    if missing := [path.name for path in (weights, config) if not path.is_file()]:
        raise ModelError(f"the folder has no {missing[0]}")
    return TTS(model_path=str(weights), config_path=str(config))


def _from_catalogue(name: str) -> Any:
    manager = ModelManager(progress_bar=False)
    if name not in manager.list_tts_models():
        raise ModelError("no such folder, and no such voice in `tts --list_models`")
    kind, language, data, model = name.split("/")
    item = manager.models_dict[kind][language][data][model]
    if not manager.tos_agreed(item, manager.output_prefix / name.replace("/", "--")):  # or it would ask at a prompt
        raise ModelError(f"its licence ({item['license']}) needs your consent; if you give it, set COQUI_TOS_AGREED=1")
    return TTS(name, progress_bar=False)
