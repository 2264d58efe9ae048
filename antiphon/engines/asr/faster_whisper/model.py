"""faster-whisper as the worker runs it.

Its `transcribe` is made for files, and would run the encoder a second time to find the language, so the steps are
taken here.
"""

import math
from pathlib import Path

import ctranslate2
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer

from antiphon.audio import Samples
from antiphon.audio.hops import RATE
from antiphon.audio.mel import log_mel
from antiphon.engines.asr import Transcript
from antiphon.engines.asr.fancies import credible, most_tokens
from antiphon.engines.asr.whisper.decoder import PRIMERS
from antiphon.engines.asr.whole_clip import WholeClipModel
from antiphon.engines.kind import Device
from antiphon.engines.models.device import choose_device
from antiphon.errors import InputError
from antiphon.languages import ENGLISH


class Model(WholeClipModel):
    def __init__(self, folder: Path, device: Device, threads: int, precision: str) -> None:
        place = choose_device(device, has_cuda=ctranslate2.get_cuda_device_count() > 0, library="CTranslate2")
        if precision not in (known := ["auto", *sorted(ctranslate2.get_supported_compute_types(place))]):
            raise InputError(f"its compute_type on this device is one of {', '.join(known)}, not {precision!r}")
        self._whisper = WhisperModel(str(folder), place, compute_type=precision, cpu_threads=threads)
        super().__init__()

    def recognise(self, samples: Samples, language: str | None) -> Transcript:
        whisper, network = self._whisper, self._whisper.model
        if language not in (None, *whisper.supported_languages):
            raise InputError(f"this Whisper model does not know the language {language!r}")
        heard = whisper.encode(log_mel(samples, network.n_mels, whisper.feature_extractor.nb_max_frames))
        if language is None:
            language = network.detect_language(heard)[0][0][0].strip("<|>") if network.is_multilingual else ENGLISH
        tokenizer = Tokenizer(whisper.hf_tokenizer, network.is_multilingual, "transcribe", language)
        primer = tokenizer.encode(PRIMERS.get(language, ""))
        prompt = whisper.get_prompt(tokenizer, primer, without_timestamps=True)
        # CTranslate2 gives half of this length to new tokens.
        length = min(2 * (len(prompt) + most_tokens(len(samples) / RATE, language)), whisper.max_length)
        (result,) = network.generate(
            heard, [prompt], beam_size=1, max_length=length, return_scores=True, return_no_speech_prob=True
        )
        tokens = result.sequences_ids[0]
        logprob = result.scores[0] * len(tokens) / (len(tokens) + 1)  # the score's mean leaves out the end mark
        text = credible(tokenizer.decode(tokens), logprob, result.no_speech_prob)
        return Transcript(text, math.exp(logprob), language=language)
