"""What the rest of the code needs to know of languages. Each is named by its ISO 639 code, such as "de"."""

import re
from collections.abc import Iterable

ENGLISH = "en"
AUTO = "auto"  # in place of a language: find it out from the speech
PATTERN = r"^(?:auto|[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,3})$"

_KANA_AND_HAN = "\u3040-\u30ff\u3400-\u9fff"
_UNSPACED = re.compile(f"[{_KANA_AND_HAN}]")
_WRITTEN_WORD = re.compile(rf" ?(?:[{_KANA_AND_HAN}][^\w\s]*|[^\s{_KANA_AND_HAN}]+)")
_SPACE_BEFORE_UNSPACED = re.compile(f" (?={_UNSPACED.pattern})")


def code_of(tag: str) -> str:
    """The language alone: pt for pt-BR."""
    return re.split("[-_]", tag.strip().lower())[0]


def is_unspaced(text: str) -> bool:
    return bool(_UNSPACED.search(text))


def spaced(text: str) -> str:
    """With each character of a script that has no spaces set apart, so that it counts as a word."""
    return _UNSPACED.sub(r" \g<0> ", text)


def written_words(text: str) -> list[str]:
    """Each word, or character of a script that has no spaces, with the space before it and the marks after it."""
    return _WRITTEN_WORD.findall(" ".join(text.split()))


def joined(words: Iterable[str]) -> str:
    """With spaces between them, except in a script that has none."""
    return _SPACE_BEFORE_UNSPACED.sub("", " ".join(words))
