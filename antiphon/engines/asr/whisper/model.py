"""Whisper as the worker runs it: audio in, a transcript and a summary of its ending out."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Audio
from antiphon.audio.hops import RATE
from antiphon.engines.asr import Transcript
from antiphon.engines.asr.fancies import credible
from antiphon.engines.asr.whisper.decoder import Decoder, Decoding
from antiphon.engines.asr.whisper.encoder import STATES_PER_SECOND, Encoder
from antiphon.languages import ENGLISH, is_unspaced

# Seconds around the end of the audio, over each of which the encoder's states are averaged.
ENDING_SPANS = ((-0.5, -0.2), (-0.2, 0.0), (0.0, 0.5))


class Model:
    def __init__(self, folder: Path) -> None:
        self._encoder, self._decoder = Encoder(folder), Decoder(folder)
        self.transcribe(Audio.silence(1, RATE), "")

    def transcribe(self, audio: Audio, draft: str, language: str | None = ENGLISH, hurried: bool = False) -> Transcript:
        states, heard = self._encoder.encode(audio.at(RATE), hurried=hurried)
        tokenizer = self._decoder.tokenizer
        written = draft if is_unspaced(draft[:1]) else f" {draft}"
        guess = tokenizer.encode(written, add_special_tokens=False).ids if draft else []
        language = self._decoder.settle_language(heard, language)
        decoding = self._decoder.decode(heard, audio.seconds, guess, language)
        logprob = float(np.mean(decoding.logprobs))
        text = credible(tokenizer.decode(decoding.tokens), logprob, decoding.no_speech)
        return Transcript(text, float(np.exp(logprob)), self._ending(states, audio.seconds, decoding), language)

    def _ending(self, states: NDArray[np.float32], seconds: float, decoding: Decoding) -> NDArray[np.float32]:
        """How the last moments sounded, and what the decoder made of the last word before it chose a mark."""
        spans = (np.array(ENDING_SPANS) + seconds) * STATES_PER_SECOND
        sound = [states[max(0, first) : max(1, last)].mean(0) for first, last in spans.round().astype(int)]
        pieces = self._decoder.tokenizer.decode_batch([[token] for token in decoding.tokens])
        words_end = max((i + 1 for i, piece in enumerate(pieces) if any(map(str.isalnum, piece))), default=0)
        return np.concatenate([*sound, decoding.states[words_end]])
