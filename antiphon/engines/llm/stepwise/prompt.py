"""Messages to tokens, through the model's own chat template, within the room that there is."""

import functools
import itertools
import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import jinja2
from jinja2 import TemplateError
from jinja2.ext import loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from antiphon.engines.llm import Message
from antiphon.errors import InputError, ModelError

TOKENS_AROUND_A_MESSAGE = 5
MAX_TOKEN_LETTERS = 12  # on average, over any real text


class Template:
    def __init__(self, folder: Path, ends: int | Sequence[int] | None = None) -> None:
        """`ends`: the `eos_token_id` of the model's configuration, which may name more than its tokenizer does."""
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.vocabulary = self.tokenizer.get_vocab_size()  # a network may have spare rows past it
        config = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
        for template in folder.glob("chat_template.jinja"):  # where transformers 5 saves it
            config["chat_template"] = template.read_text(encoding="utf-8")
        if not isinstance(config.get("chat_template"), str):
            raise ModelError("it has no chat template; choose an instruction-tuned model")
        marks = {name: config.get(name) or "" for name in ("bos_token", "eos_token")}
        marks = {name: mark["content"] if isinstance(mark, dict) else mark for name, mark in marks.items()}
        self._template = _compile(config["chat_template"], marks)
        self.ends = sorted({*self.encode(marks["eos_token"]), *([ends] if isinstance(ends, int) else ends or ())})
        added = self.tokenizer.get_added_tokens_decoder()
        # Qwen's <think> and <tool_call> steer the model, and are not marked as special.
        special = {i: new.content for i, new in added.items() if new.special or re.fullmatch("<.+>", new.content)}
        self.control_tokens = [token for token in special if token not in self.ends]
        self._special = re.compile("|".join(f"(?={re.escape(text)})." for text in special.values()))

    def tokens(self, messages: Sequence[Message]) -> list[int]:
        """The prompt for the assistant's next turn. Neighbours with one role become one message."""
        try:
            return self._render(messages)
        except TemplateError:  # some allow nothing but the user and the assistant in turn
            return self._render([replace(m, role="user") if m.role == "system" else m for m in messages])

    def _render(self, messages: Sequence[Message]) -> list[int]:
        turns = [
            {"role": role, "content": " ".join(self.as_text(message.text) for message in run)}
            for role, run in itertools.groupby(messages, lambda message: message.role)
        ]
        return self.encode(self._template.render(messages=turns, add_generation_prompt=True, enable_thinking=False))

    def document(self, text: str) -> list[int]:
        """Text for the model to continue, outside any chat."""
        return self.tokenizer.encode(self.as_text(text)).ids

    def size(self, message: Message) -> int:
        return len(self.encode(self.as_text(message.text))) + TOKENS_AROUND_A_MESSAGE

    def as_text(self, text: str) -> str:
        """A space after its first character keeps what a user wrote from becoming a control token."""
        return self._special.sub(r"\g<0> ", text)

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids


def _compile(source: str, marks: Mapping[str, str]) -> jinja2.Template:
    """With what transformers gives to a chat template."""

    def refuse(message: str) -> None:
        raise TemplateError(message)

    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols])
    environment.filters["tojson"] = functools.partial(json.dumps, ensure_ascii=False)  # Jinja's own escapes HTML
    helpers = {"raise_exception": refuse, "strftime_now": time.strftime}
    # Generation blocks only mark the assistant's words for training.
    source = re.sub(r"(\{%-?\s*(?:end)?)generation(?=\s*-?%\})", r"\1with", source)
    return environment.from_string(source, {**marks, **helpers})


class Window:
    """The part of one call's history that the model sees.

    Old turns leave many at a time, because whatever stays must be read again.
    """

    def __init__(self, template: Template, history_tokens: int, room: int) -> None:
        self._template, self._history_tokens, self._room = template, history_tokens, room
        self._oldest: str | None = None  # once some have left; until then a client may insert before the first
        self._sizes: dict[Message, int] = {}
        self.seen: list[Message] = []  # in the latest prompt

    def tokens(self, messages: Sequence[Message], *, slack: float) -> list[int]:
        """Trim if the history fills more than `slack` of its share."""
        # Tokenising cannot be interrupted, so text that could never fit is cut to a length that cannot either.
        instructions, *whole = (replace(m, text=m.text[: self._room * MAX_TOKEN_LETTERS]) for m in messages)
        history = whole[next((i for i, message in enumerate(whole) if message.id == self._oldest), 0) :]
        self._sizes = {m: self._sizes.get(m) or self._template.size(m) for m in (instructions, *history)}
        share = min(self._history_tokens, self._room - self._sizes[instructions])
        size = sum(self._sizes[message] for message in history)
        if size > share * slack:
            # What the user has said since the last reply is the request itself, and always stays.
            replies = [i for i, message in enumerate(history[:-1]) if message.role == "assistant"]
            first = 0
            for reply in replies:
                if reply == replies[-1] and size <= share:
                    break  # a follow-up makes no sense without the exchange before it
                size -= sum(self._sizes[message] for message in history[first : reply + 1])
                first = reply + 1
                if size <= share / 3:
                    break
            history = history[first:]
        tokens = self._template.tokens([instructions, *history])
        while len(tokens) > self._room and len(history) > 1:
            history = history[len(history) // 2 :]
            tokens = self._template.tokens([instructions, *history])
        if len(tokens) > self._room:
            raise InputError(f"the instructions and the last message take more than the {self._room} tokens that fit")
        self._oldest = history[0].id if len(history) < len(whole) else None
        self.seen = [instructions, *history]
        return tokens
