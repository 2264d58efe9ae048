"""A transformers recogniser as the worker runs it. The library's pipeline would not say how sure it is."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from antiphon.audio import Audio, Samples
from antiphon.audio.hops import RATE
from antiphon.engines.asr import Transcript
from antiphon.engines.asr.fancies import credible, most_tokens
from antiphon.engines.asr.transformers.casing import ordinary
from antiphon.engines.asr.whole_clip import WholeClipModel
from antiphon.engines.kind import Device
from antiphon.engines.models.torch_setup import prepare_torch
from antiphon.errors import InputError, ModelError
from antiphon.languages import ENGLISH

MARGIN = RATE // 4  # of silence on either side: convolutions refuse a very short clip, and miss a word at the edge
_SAFELY = {"local_files_only": True, "trust_remote_code": False}


def load(folder: Path, device: Device, threads: int) -> WholeClipModel:
    place = prepare_torch(device, threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(folder, **_SAFELY)
    if type(config) in transformers.MODEL_FOR_CTC_MAPPING:
        return _Ctc(transformers.AutoModelForCTC, folder, place)
    if type(config) in transformers.MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING:
        return _EncoderDecoder(transformers.AutoModelForSpeechSeq2Seq, folder, place)
    raise ModelError(f"it is a {config.model_type} model, which is neither a CTC nor an encoder-decoder recogniser")


class _Model(WholeClipModel):
    def __init__(self, family: Any, folder: Path, place: str) -> None:
        precision = torch.float32 if place == "cpu" else "auto"
        self._network = family.from_pretrained(folder, dtype=precision, **_SAFELY).to(place)
        self._features = transformers.AutoFeatureExtractor.from_pretrained(folder, **_SAFELY)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_SAFELY)
        super().__init__()

    def _inputs(self, samples: Samples) -> Any:
        audio = Audio(np.pad(samples, MARGIN), RATE).resampled(self._features.sampling_rate)
        inputs = self._features(audio.samples, sampling_rate=audio.rate, return_tensors="pt")
        return inputs.to(self._network.device, self._network.dtype)


class _Ctc(_Model):
    def recognise(self, samples: Samples, language: str | None) -> Transcript:
        logprobs, tokens = self._network(**self._inputs(samples)).logits[0].float().log_softmax(-1).max(-1)
        written = tokens != self._network.config.pad_token_id  # the blank, of which a model is always sure
        if not written.any():
            return Transcript("")
        logprob = float(logprobs[written].mean())
        text = self._tokenizer.decode(tokens.tolist()).replace(self._tokenizer.unk_token or "", "")
        return Transcript(ordinary(credible(text, logprob)), math.exp(logprob))


class _EncoderDecoder(_Model):
    def recognise(self, samples: Samples, language: str | None) -> Transcript:
        settings, task = self._network.generation_config, {}
        # Whisper alone lists its languages.
        languages = {token: name.strip("<|>") for name, token in getattr(settings, "lang_to_id", {}).items()}
        if getattr(settings, "is_multilingual", False):
            task = {"task": "transcribe", "language": language and f"<|{language}|>"}
        if languages and language not in (None, *(languages.values() if task else [ENGLISH])):
            raise InputError(f"this model does not know the language {language!r}")
        output = self._network.generate(
            **self._inputs(samples),
            **task,
            max_new_tokens=most_tokens(len(samples) / RATE, language),
            num_beams=1,
            do_sample=False,
            output_scores=True,
            return_dict_in_generate=True,
        )
        tokens = output.sequences[0].tolist()
        logprob = float(torch.cat(output.scores).float().log_softmax(-1).amax(-1).mean())
        text = ordinary(credible(self._tokenizer.decode(tokens, skip_special_tokens=True), logprob))
        return Transcript(text, math.exp(logprob), language=next(filter(None, map(languages.get, tokens)), None))
