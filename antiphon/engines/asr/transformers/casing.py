"""Many CTC models write in capitals, which a language model reads as shouting, and splits into odd tokens."""

import re


def ordinary(text: str) -> str:
    if not text.isupper():
        return text
    text = re.sub(r"\bi\b", "I", text.lower())
    return text[:1].upper() + text[1:]
