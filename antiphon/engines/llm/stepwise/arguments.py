"""Writes a tool's arguments, with only the tokens that its JSON Schema allows."""

import json
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLParserLimits, LLTokenizer

from antiphon.engines.llm import Tool
from antiphon.engines.llm.stepwise.prompt import Template
from antiphon.engines.llm.stepwise.steps import Ask, Cache, Steps
from antiphon.errors import InputError

SCHEMA_LETTERS = 50_000
# Neither building a grammar nor making a mask can be stopped, so both are kept short.
_LIMITS = LLParserLimits(max_grammar_size=50_000, max_lexer_states=20_000, verbose_errors=False)


class Arguments:
    def __init__(self, template: Template) -> None:
        self._tokenizer = LLTokenizer(template.tokenizer.to_str(), eos_token=template.ends[0])

    def write(self, tool: Tool, cache: Cache, prompt: list[int], limit: int) -> Steps[tuple[str | None, int]]:
        """The JSON, or None if it does not end within the limit; and how many tokens it took."""
        matcher = LLMatcher(self._tokenizer, _grammar(tool), log_level=0, limits=_LIMITS)
        written: list[int] = []
        while not matcher.is_stopped() and len(written) < limit:
            if not (tokens := matcher.compute_ff_tokens()):
                logits = yield Ask(cache, prompt + written)
                allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)])
                tokens = [int(allowed[logits[allowed].argmax()])]
            matcher.consume_tokens(tokens)
            written += tokens
        if matcher.is_error():
            raise InputError(f"cannot follow the parameters of {tool.name}: {matcher.get_error().splitlines()[0]}")
        if len(written) > limit or not matcher.is_stopped():
            return None, limit
        return self._tokenizer.decode_str(written), len(written)


def _grammar(tool: Tool) -> str:
    schema = {"properties": {}} if tool.parameters.keys() <= {"type"} else dict(tool.parameters)
    schema.pop("x-guidance", None)  # the library's own options, with which the text need not be JSON
    if len(text := json.dumps(schema | {"type": "object"})) > SCHEMA_LETTERS:
        raise InputError(f"the parameters of {tool.name} take more than {SCHEMA_LETTERS} characters")
    return LLMatcher.grammar_from_json_schema(
        json.loads(text, object_hook=_closed),
        defaults={"coerce_one_of": True, "lenient": True},  # a keyword that it lacks is passed over
        overrides={"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False},
    )


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """A schema allows unlisted properties unless it says otherwise, and a small model would make some up."""
    listed = schema.get("type") == "object" and "properties" in schema
    return schema | {"additionalProperties": schema.get("additionalProperties", False)} if listed else schema
