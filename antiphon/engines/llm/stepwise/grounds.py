"""Finds the arguments that a model made up, as it must when the schema requires what nobody has said."""

import json
import re
from collections.abc import Sequence

from num2words import num2words

from antiphon.engines.llm import Message, Tool

_WORD = re.compile(r"\d+|[^\W\d_]+")
_FILLERS = {"a", "an", "the", "i", "my", "to", "of", "in", "at", "for"}
_NOT_VERBATIM = {"enum", "const", "format", "pattern", "default"}


def made_up(tool: Tool, arguments: str, messages: Sequence[Message]) -> list[str]:
    """The required strings and numbers of which no word is in the conversation."""
    text = " ".join(message.text for message in messages).casefold()
    known = set(_WORD.findall(text))
    # The instructions may ask for "one or two sentences", which says nothing of how many tickets.
    spoken = set(_WORD.findall(" ".join(message.text for message in messages[1:]).casefold()))

    def was_said(word: str) -> bool:
        if word.isdecimal() and len(word) < 10:
            return str(int(word)) in known or word in known or _WORD.findall(num2words(int(word)))[0] in spoken
        return word in known or (not word.isascii() and word in text)  # some scripts have no spaces

    values = json.loads(arguments, parse_int=str, parse_float=str)
    return [
        name
        for name, schema in tool.parameters.get("properties", {}).items()
        if name in tool.parameters.get("required", ())
        and isinstance(schema, dict)
        and schema.get("type") in ("string", "integer", "number")
        and _NOT_VERBATIM.isdisjoint(schema)
        and not any(map(was_said, set(_WORD.findall(values[name].casefold())) - _FILLERS))
    ]
