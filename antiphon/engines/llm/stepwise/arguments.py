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


def vocabulary_of(template: Template) -> LLTokenizer:
    return LLTokenizer(template.tokenizer.to_str(), eos_token=template.ends[0])


class Arguments:
    """Of one call of a tool."""

    def __init__(self, tool: Tool, vocabulary: LLTokenizer) -> None:
        self.tokens: list[int] = []
        self._name, self._vocabulary = tool.name, vocabulary
        self._matcher = LLMatcher(vocabulary, _grammar(tool), log_level=0, limits=_LIMITS)
        self._check()

    def write(self, cache: Cache, prompt: list[int], limit: int) -> Steps[str | None]:
        """The JSON, or None if it does not end within the limit."""
        matcher = self._matcher
        while not matcher.is_stopped() and len(self.tokens) < limit:
            if not (tokens := matcher.compute_ff_tokens()[: limit - len(self.tokens)]):
                allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8))
                self._check()
                logits = yield Ask(cache, prompt + self.tokens)
                tokens = [int(allowed[logits[allowed].argmax()])]
            matcher.consume_tokens(tokens)
            self.tokens += tokens
        self._check()
        return self._vocabulary.decode_str(self.tokens) if matcher.is_stopped() else None

    def _check(self) -> None:
        if error := self._matcher.get_error():
            raise InputError(f"cannot follow the parameters of {self._name}: {error.splitlines()[0]}")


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
