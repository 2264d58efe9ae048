"""Words to a voice's phoneme ids, and where each word starts among them. This module links GPL-3 code."""

import difflib
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from piper import PiperConfig, PiperVoice


class Phonemiser:
    def __init__(self, config: dict[str, Any]) -> None:
        self._voice = PiperVoice(session=None, config=PiperConfig.from_dict(config))
        self._alone = functools.lru_cache(4096)(self._phonemes)

    def __call__(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """The ids, and the index among them of each word's start."""
        phonemes = self._phonemes(" ".join(words))
        # Words change and fuse in context ("of the" is one), so each is found by likeness to its sound alone.
        alone = [[*self._alone(word), " "] for word in words]
        matcher = difflib.SequenceMatcher(None, list(itertools.chain(*alone)), phonemes, autojunk=False)
        corners = [(0, 0), *((a1, b1) for _, _, a1, _, b1 in matcher.get_opcodes())]
        starts = np.interp(np.cumsum([0, *map(len, alone[:-1])]), *np.transpose(corners)).round().astype(int)
        # Piper opens with a start mark and a pad, and pads every phoneme.
        return self._voice.phonemes_to_ids(phonemes), (2 + 2 * starts).tolist()

    def _phonemes(self, text: str) -> list[str]:
        # Double brackets would be taken for raw phonemes.
        sentences = self._voice.phonemize(text.replace("[", " ").replace("]", " "))
        known = self._voice.config.phoneme_id_map
        return [phoneme for sentence in sentences for phoneme in [*sentence, " "] if phoneme in known][:-1]
