"""Whisper's greedy decoder, with an earlier transcript as the guess that one decoder pass checks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from antiphon.engines.asr.fancies import most_tokens
from antiphon.engines.models.runtime import Arrays, Session
from antiphon.errors import InputError
from antiphon.languages import ENGLISH

ENGLISH_HEAD_START = 2.0  # in log odds: a word or two could be any language, and a call begins in English
# Whisper writes Mandarin in either script, and keeps to that of the text which it takes to have come before.
PRIMERS = {"zh": "我们说的话，请用简体字写下来。"}


@dataclass(frozen=True)
class Decoding:
    tokens: list[int]
    logprobs: list[float]  # of each token, and of the end mark
    no_speech: float
    states: NDArray[np.float32]  # the decoder's, before each token and after the last


class Decoder:
    def __init__(self, folder: Path) -> None:
        self._session = Session(folder / "decoder.onnx")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        config = json.loads((folder / "config.json").read_text())
        generation = json.loads((folder / "generation_config.json").read_text())
        vocabulary = {token.content: i for i, token in self.tokenizer.get_added_tokens_decoder().items()}
        self._start, self._task = vocabulary["<|startoftranscript|>"], vocabulary["<|transcribe|>"]
        self._no_timestamps = vocabulary["<|notimestamps|>"]
        spoken = generation["lang_to_id"] if generation.get("is_multilingual") else {}
        self._languages = {name.strip("<|>"): token for name, token in spoken.items()}
        self._primers = {
            language: [vocabulary["<|startofprev|>"], *self.tokenizer.encode(text, add_special_tokens=False).ids]
            for language, text in PRIMERS.items()
        }
        self._end = vocabulary["<|endoftext|>"]
        self._no_speech = self._no_timestamps - 1  # its name differs between releases, but not its place
        self._suppressed = [token for token in generation["suppress_tokens"] if token < self._end]
        heads = config["decoder_attention_heads"]
        empty = np.zeros((1, heads, 0, config["d_model"] // heads), np.float32)
        self._no_past = {f"past_{part}{layer}": empty for layer in range(config["decoder_layers"]) for part in "kv"}

    def settle_language(self, audio: Arrays, wanted: str | None) -> str:
        if wanted is not None and wanted not in (self._languages or [ENGLISH]):
            raise InputError(f"this Whisper model does not know the language {wanted!r}")
        if wanted or not self._languages:
            return wanted or ENGLISH
        opening = {"tokens": np.array([[self._start]]), "positions": np.arange(1)}
        logits = self._session.run({**audio, **self._no_past, **opening})["logits"][0, 0]
        logits[self._languages[ENGLISH]] += ENGLISH_HEAD_START
        return str(max(self._languages, key=lambda language: logits[self._languages[language]]))

    def decode(self, audio: Arrays, seconds: float, draft: Sequence[int], language: str) -> Decoding:
        task = [self._languages[language], self._task] if self._languages else []
        primer = self._primers.get(language, [])
        prompt = [*primer, self._start, *task, self._no_timestamps]
        limit = most_tokens(seconds, language)
        tokens: list[int] = []
        logprobs: list[float] = []
        states: list[NDArray[np.float32]] = []
        past, fresh, no_speech = self._no_past, prompt, 0.0
        while True:
            guess = _continuation(tokens, draft)
            start = len(prompt) + len(tokens) - len(fresh)
            run = np.array([*fresh, *guess])
            out = self._session.run({**audio, **past, "tokens": run[None], "positions": start + np.arange(len(run))})
            if start == 0:
                no_speech = float(np.exp(_log_softmax_at(out["logits"][0, len(primer)], self._no_speech)))
            for row, guessed in enumerate([*guess, None], len(fresh) - 1):
                logits = out["logits"][0, row, : self._end + 1]
                logits[self._suppressed] = -np.inf
                token = int(logits.argmax())
                logprobs.append(_log_softmax_at(logits, token))
                states.append(out["states"][0, row])
                if token == self._end or len(tokens) == limit:
                    return Decoding(tokens, logprobs, no_speech, np.stack(states))
                tokens.append(token)
                if token != guessed:
                    break
            kept = len(prompt) + len(tokens) - 1
            past = {name: out[name.replace("past", "present")][:, :, :kept] for name in past}
            fresh = tokens[-1:]


def _continuation(tokens: list[int], draft: Sequence[int]) -> Sequence[int]:
    """What the draft has after the place that `tokens` has reached, allowing for a word more or less."""
    if not tokens:
        return draft
    for shift in (0, 1, -1, 2, -2, 3, -3):
        place = len(tokens) + shift
        if 0 < place <= len(draft) and draft[place - 1] == tokens[-1]:
            return draft[place : place + 12]
    return ()


def _log_softmax_at(logits: NDArray[np.float32], token: int) -> float:
    return -float(np.log(np.exp(logits - logits[token].clip(logits.max() - 60)).sum()))
