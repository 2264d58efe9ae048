"""A transformers voice as the worker runs it."""

from pathlib import Path

import numpy as np
import transformers

from antiphon.audio import Audio, join
from antiphon.engines.kind import Device
from antiphon.engines.models.torch_setup import prepare_torch
from antiphon.engines.tts.tempo import at_speed
from antiphon.languages import AUTO


class Model:
    def __init__(self, folder: Path, device: Device, threads: int) -> None:
        place = prepare_torch(device, threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._pipeline = transformers.pipeline("text-to-speech", str(folder), device=place, trust_remote_code=False)
        self._usual_pace: float | None = getattr(self._pipeline.model, "speaking_rate", None)
        self.speak("Hello.", 1, AUTO)

    def speak(self, text: str, speed: float, language: str) -> Audio:
        if not self._pipeline.tokenizer.tokenize(text):  # none of its letters are in the model's alphabet
            return Audio(join([]), self._pipeline.sampling_rate)
        if self._usual_pace:
            self._pipeline.model.speaking_rate = self._usual_pace * speed
        output = self._pipeline(text)
        audio = Audio(np.asarray(output["audio"], np.float32).ravel(), output["sampling_rate"])
        return audio if self._usual_pace else at_speed(audio, speed)
