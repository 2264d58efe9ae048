"""Messages to tokens, through the model's own chat template, within the room that there is."""

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from antiphon.engines.llm import Message
from antiphon.errors import InputError, ModelError

TOKENS_AROUND_A_MESSAGE = 5
MAX_TOKEN_LETTERS = 12  # on average, over any real text


class Template:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        config = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
        for template in folder.glob("chat_template.jinja"):  # where transformers 5 saves it
            config["chat_template"] = template.read_text(encoding="utf-8")
        if "chat_template" not in config:
            raise ModelError("it has no chat template; choose an instruction-tuned model")
        self._marks = {name: config[name] for name in ("bos_token", "eos_token")}
        (self.end_of_turn,) = self.encode(config["eos_token"])
        environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        self._template = environment.from_string(config["chat_template"])
        special = {i: token.content for i, token in self.tokenizer.get_added_tokens_decoder().items() if token.special}
        self.control_tokens = [token for token in special if token != self.end_of_turn]
        self._special = re.compile("|".join(f"(?={re.escape(text)})." for text in special.values()))

    def tokens(self, messages: Sequence[Message]) -> list[int]:
        """The prompt for the assistant's next turn. Neighbours with one role become one message."""
        turns = [
            {"role": role, "content": " ".join(self._as_text(message.text) for message in run)}
            for role, run in itertools.groupby(messages, lambda message: message.role)
        ]
        return self.encode(self._template.render(messages=turns, add_generation_prompt=True, **self._marks))

    def size(self, message: Message) -> int:
        return len(self.encode(self._as_text(message.text))) + TOKENS_AROUND_A_MESSAGE

    def _as_text(self, text: str) -> str:
        """A space after its first character keeps what a user wrote from becoming a control token."""
        return self._special.sub(r"\g<0> ", text)

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids


class Window:
    """The part of one call's history that the model sees.

    Old turns leave many at a time, because whatever stays must be read again.
    """

    def __init__(self, template: Template, history_tokens: int, room: int) -> None:
        self._template, self._history_tokens, self._room = template, history_tokens, room
        self._oldest: str | None = None  # once some have left; until then a client may insert before the first
        self._sizes: dict[Message, int] = {}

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
        return tokens
