"""The language model as the worker runs it: one short step at a time, so that calls can take turns."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from llguidance import LLTokenizer
from tokenizers.decoders import DecodeStream

from antiphon.engines.llm import Message, Prompt, Tool, ToolCall, Usage
from antiphon.engines.llm.stepwise import MAX_CONTEXT, notes
from antiphon.engines.llm.stepwise.arguments import Arguments, vocabulary_of
from antiphon.engines.llm.stepwise.choice import OPENER_PENALTY, RESULT_BONUS, choose, worn_openers
from antiphon.engines.llm.stepwise.grounds import made_up
from antiphon.engines.llm.stepwise.intent import Intents, Samples
from antiphon.engines.llm.stepwise.prompt import Template, Window
from antiphon.engines.llm.stepwise.steps import Ask, Cache, Steps, Work
from antiphon.errors import EngineError, InputError

# With no limit from the client, a reply stops at the first sentence end past the soft limit.
SOFT_LIMIT, HARD_LIMIT = 256, 512
TRIM_EARLY = 0.8  # old turns leave while there is time to spare, before a reply has to wait for it


class Model:
    def __init__(self, template: Template, cache: Callable[[int], Cache], context: int, history_tokens: int) -> None:
        self.template, self.history_tokens = template, history_tokens
        self.context = min(MAX_CONTEXT, context)
        self.room = self.context - HARD_LIMIT
        self.new_cache = partial(cache, self.context)
        self.samples = Samples(template)
        self.open().step(Prompt([Message("", "system", "Hello.")], max_tokens=1))

    @cached_property
    def vocabulary(self) -> LLTokenizer:
        return vocabulary_of(self.template)

    def open(self) -> "Chat":
        return Chat(self)


class Chat:
    def __init__(self, model: Model) -> None:
        self._model, self._template = model, model.template
        self._window = Window(model.template, model.history_tokens, model.room)
        self._cache = model.new_cache()
        self._work: Work | None = None
        self._usage = Usage()

    @cached_property
    def _intents(self) -> Intents:
        return Intents(self._template, self._model.samples, self._model.new_cache(), self._model.room)

    def read_ahead(self, prompt: Prompt) -> bool:
        """Read a little of the prompt, up to the end of its last message's text; return whether more is left."""
        return Work(self._read_ahead(prompt)).step() is not None

    def step(self, request: Prompt | None) -> tuple[str | ToolCall | None, Usage]:
        """Begin a reply, or go on with it. The text is empty while the prompt is being read, and None at the end."""
        if request:
            self._work, self._usage = Work(self._reply(request)), Usage()
        elif not self._work:
            raise EngineError("the language model lost this reply when it restarted")
        return self._work.step(), self._usage

    def _tokens(self, prompt: Prompt, *, slack: float) -> list[int]:
        tokens = self._window.tokens(notes.without_tools(prompt.messages), slack=slack)
        if prompt.messages[-1].role == "tool":
            return self._template.tokens(notes.with_examples(self._window.seen))
        return tokens

    def _read_ahead(self, prompt: Prompt) -> Steps[None]:
        tokens = self._tokens(prompt, slack=TRIM_EARLY)
        tokens = tokens[: max((i for i, token in enumerate(tokens) if token in self._template.ends), default=None)]
        if not self._cache.holds(tokens):
            yield Ask(self._cache, tokens)
        if prompt.tools:
            _ = self._model.vocabulary  # slow to build, so not left for the first call of a tool
            yield from self._intents.read_ahead(prompt.tools, prompt.messages)

    def _reply(self, prompt: Prompt) -> Steps[None]:
        required, tool = prompt.tool_choice == "required", None
        if prompt.tools and (required or (prompt.tool_choice == "auto" and prompt.messages[-1].role == "user")):
            tool = yield from self._intents.choose(prompt.tools, prompt.messages, required=required)
        yield from self._call(tool, prompt) if tool else self._speak(prompt)

    def _call(self, tool: Tool, prompt: Prompt) -> Steps[None]:
        writer = Arguments(tool, self._model.vocabulary)
        lead_in = self._template.as_text(notes.before_arguments(tool, prompt.messages))
        tokens = self._tokens(prompt, slack=1) + self._template.encode(lead_in)
        if len(tokens) >= self._model.context:
            raise InputError(f"the conversation leaves no room for the parameters of {tool.name}")
        limit = min(prompt.max_tokens or HARD_LIMIT, self._model.context - len(tokens))
        arguments = yield from writer.write(self._cache, tokens, limit)
        self._usage = Usage(len(tokens), len(writer.tokens), cut_short=arguments is None)
        if arguments is None:
            return
        # It asks once only, since an answer such as "half an hour" need not hold the argument's words.
        may_ask = prompt.tool_choice == "auto" and not self._intents.has_asked(tool, prompt.messages)
        if may_ask and (missing := made_up(tool, arguments, prompt.messages)):
            self._intents.left_open(tool, prompt.messages[-1])
            yield from self._speak(replace(prompt, messages=[*prompt.messages, notes.lacking(missing)]))
        else:
            yield ToolCall(tool.name, arguments)

    def _speak(self, prompt: Prompt) -> Steps[None]:
        template, decoder = self._template, DecodeStream(skip_special_tokens=True)
        tokens = self._tokens(prompt, slack=1)
        self._usage = Usage(len(tokens))
        worn = worn_openers([m.text for m in prompt.messages if m.role == "assistant" and m.text])
        last = prompt.messages[-1]
        news = template.encode(f" {notes.result_of(last)}") if last.call else []
        unsaid = {token for token in news if template.tokenizer.decode([token]).strip().isalnum()}
        reply: list[int] = []
        while len(reply) < min(prompt.max_tokens or HARD_LIMIT, self._model.context - len(tokens)):
            logits = (yield Ask(self._cache, tokens + reply))[: template.vocabulary]
            logits[template.control_tokens] = -np.inf
            logits[list(unsaid.difference(reply))] += RESULT_BONUS
            if not reply:
                logits[template.ends] = -np.inf  # an empty reply would leave the caller in silence
                np.subtract.at(logits, [template.encode(text[:20])[0] for text in worn], OPENER_PENALTY)
            if (token := choose(logits, reply)) in template.ends:
                return
            reply.append(token)
            self._usage = Usage(len(tokens), len(reply))
            yield (text := decoder.step(template.tokenizer, token) or "")
            if not prompt.max_tokens and len(reply) >= SOFT_LIMIT and text.rstrip().endswith((".", "!", "?")):
                return
        self._usage = replace(self._usage, cut_short=True)
