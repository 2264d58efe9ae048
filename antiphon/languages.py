"""What the rest of the code needs to know of languages. Each is named by its ISO 639 code, such as "de"."""

import re

ENGLISH = "en"
AUTO = "auto"  # in place of a language: find it out from the speech
PATTERN = r"^(?:auto|[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,3})$"

_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # kana and Chinese characters


def code_of(tag: str) -> str:
    """The language alone: pt for pt-BR."""
    return re.split("[-_]", tag.strip().lower())[0]


def is_unspaced(text: str) -> bool:
    return bool(_UNSPACED.search(text))


def spaced(text: str) -> str:
    """With each character of a script that has no spaces set apart, so that it counts as a word."""
    return _UNSPACED.sub(r" \g<0> ", text)
