"""The language model as the worker runs it: one short step at a time, so that calls can take turns."""

import json
from pathlib import Path

import numpy as np
from tokenizers.decoders import DecodeStream

from antiphon.engines.llm import Message, Prompt, Usage
from antiphon.engines.llm.llama.cache import Cache
from antiphon.engines.llm.llama.choice import OPENER_PENALTY, choose, worn_openers
from antiphon.engines.llm.llama.prompt import Template, Window
from antiphon.engines.models.runtime import Session
from antiphon.errors import EngineError

MAX_CONTEXT = 8192
STEP_TOKENS = 32
# With no limit from the client, a reply stops at the first sentence end past the soft limit.
SOFT_LIMIT, HARD_LIMIT = 256, 512
TRIM_EARLY = 0.8  # old turns leave while there is time to spare, before a reply has to wait for it


class Model:
    def __init__(self, folder: Path, history_tokens: int) -> None:
        self.session, self.template = Session(folder / "model.onnx"), Template(folder)
        self.context = min(MAX_CONTEXT, json.loads((folder / "config.json").read_text())["max_position_embeddings"])
        self.history_tokens = history_tokens
        self.open().step(Prompt([Message("", "system", "Hello.")], max_tokens=1))

    def open(self) -> "Chat":
        return Chat(self)


class Chat:
    def __init__(self, model: Model) -> None:
        self._template, self._context = model.template, model.context
        self._window = Window(model.template, model.history_tokens, model.context - HARD_LIMIT)
        self._cache = Cache(model.session, model.context)
        self._prompt: list[int] = []

    def read_ahead(self, prompt: Prompt) -> bool:
        """Read a little of the prompt, up to the end of its last message's text; return whether more is left."""
        tokens = self._window.tokens(prompt.messages, slack=TRIM_EARLY)
        tokens = tokens[: max(i for i, token in enumerate(tokens) if token == self._template.end_of_turn)]
        if self._cache.tokens[: len(tokens)] != tokens:
            self._cache.rewind_to_prefix_of(tokens)
            self._cache.extend(tokens[len(self._cache.tokens) :][:STEP_TOKENS])
        return len(self._cache.tokens) < len(tokens)

    def step(self, request: Prompt | None) -> tuple[str | None, Usage]:
        """Begin a reply, or go on with it. The text is empty while the prompt is being read, and None at the end."""
        if request:
            messages, self._max_tokens = request.messages, request.max_tokens
            self._prompt = self._window.tokens(messages, slack=1)
            self._reply: list[int] = []
            worn = worn_openers([message.text for message in messages if message.role == "assistant"])
            self._worn = [self._template.encode(text[:20])[0] for text in worn]
            self._decoder, self._last_text = DecodeStream(skip_special_tokens=True), ""
        elif not self._prompt:
            raise EngineError("the language model lost this reply when it restarted")
        tokens, count = self._prompt + self._reply, len(self._reply)
        if count >= (self._max_tokens or HARD_LIMIT) or len(tokens) >= self._context:
            return None, Usage(len(self._prompt), count, cut_short=True)
        if not self._max_tokens and count >= SOFT_LIMIT and self._last_text.rstrip().endswith((".", "!", "?")):
            return None, Usage(len(self._prompt), count)
        self._cache.rewind_to_prefix_of(tokens[:-1])
        logits = self._cache.extend(tokens[len(self._cache.tokens) :][:STEP_TOKENS])
        if len(self._cache.tokens) < len(tokens):
            return "", Usage(len(self._prompt))
        logits[self._template.control_tokens] = -np.inf
        if not self._reply:
            logits[self._template.end_of_turn] = -np.inf  # an empty reply would leave the caller in silence
            np.subtract.at(logits, self._worn, OPENER_PENALTY)
        token = choose(logits, self._reply)
        if token == self._template.end_of_turn:
            return None, Usage(len(self._prompt), count)
        self._reply.append(token)
        self._last_text = self._decoder.step(self._template.tokenizer, token) or ""
        return self._last_text, Usage(len(self._prompt), count + 1)
