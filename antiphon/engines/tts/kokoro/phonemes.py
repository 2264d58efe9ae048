"""Text to Kokoro's phonemes. This module links GPL-3 code."""

import re

from piper.phonemize_espeak import EspeakPhonemizer

# Kokoro was trained with one symbol for each affricate and each diphthong of English.
_AFFRICATES = {"dʒ": "ʤ", "tʃ": "ʧ"}
_ENGLISH = _AFFRICATES | {"aɪ": "I", "aʊ": "W", "eɪ": "A", "ɔɪ": "Y", "r": "ɹ", "x": "k", "ɬ": "l", "ʲ": ""}
_SYMBOLS = {
    "en-us": _ENGLISH | {"oʊ": "O", "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɚɹ": "əɹ", "ɚ": "əɹ", "ɾ": "T", "ː": ""},
    "en": _ENGLISH | {"əʊ": "Q", "eə": "ɛː"},
}


class Phonemiser:
    def __init__(self, accent: str) -> None:
        self._espeak, self._accent = EspeakPhonemizer(), accent
        self._symbols = _SYMBOLS.get(accent, _AFFRICATES)
        self._spelt_otherwise = re.compile("|".join(sorted(self._symbols, key=len, reverse=True)))

    def __call__(self, text: str) -> str:
        # Double brackets would be taken for raw phonemes.
        sentences = self._espeak.phonemize(self._accent, re.sub(r"[\[\]]", " ", text))
        phonemes = " ".join("".join(sentence) for sentence in sentences).strip()
        return self._spelt_otherwise.sub(lambda found: self._symbols[found[0]], phonemes)
