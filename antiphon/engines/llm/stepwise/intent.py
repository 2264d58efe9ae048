"""Decides whether the user's words call for a tool, in a way that needs no training for tools.

The model continues a list of messages that are labelled with their intents. Some labels are the names of tools.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from antiphon.engines.llm import Message, Tool
from antiphon.engines.llm.stepwise.prompt import Template
from antiphon.engines.llm.stepwise.steps import Ask, Cache, Steps
from antiphon.errors import InputError

SURE_ENOUGH = 0.35  # the probability of a tool's whole name
EXCHANGES_SEEN = 2
LINE_LETTERS, REPLY_LETTERS = 300, 120
SAMPLES_EACH, SAMPLES_IN_ALL, SAMPLE_TOKENS = 3, 30, 20
REMEMBERED_TOOLS = 1000
_QUOTED = re.compile(r'"([^"]{2,100}[.?!])"')


@dataclass
class Exchange:
    said: str
    intent: str = ""
    reply: str = ""

    def __str__(self) -> str:
        intent = self.intent or ("general_knowledge" if self.said.endswith("?") else "small_talk")
        reply = f"Reply: {_line(self.reply, REPLY_LETTERS)}\n" if self.reply else ""
        return f"Message: {_line(self.said)}\nIntent: {_line(intent)}\n{reply}\n"


_AMONG_THE_TOOLS = (
    [
        Exchange("Hi there.", "greet", "Hello!"),
        Exchange("Why is the sea salty?", "general_knowledge", "Rivers carry salt into it."),
        Exchange("Is anybody there?", "small_talk", "Yes, I am here."),
    ],
    [
        Exchange("What does ciao mean?", "general_knowledge", "Hello or goodbye."),
        Exchange("Thanks!", "thank", "You're welcome."),
        Exchange("Stop, one moment.", "ask_to_wait", "Sure."),
    ],
)
_AFTER_THE_TOOLS = (
    Exchange("I need seeds.", "buy_seeds", "Which packet?"),
    Exchange("Number 12.", "buy_seeds", "It is ordered."),
    Exchange("Could you water the roses?", "water_plants", "They are watered."),
    Exchange("And the lawn?", "water_plants", "That too."),
    Exchange("Where do roses come from?", "general_knowledge", "Mostly from Asia."),
    Exchange("Okay, good.", "acknowledge", "Anything else?"),
    Exchange("No, forget it.", "acknowledge", "All right."),
    Exchange("Good, thank you very much.", "thank", "My pleasure."),
)
_SAMPLING = """Voice commands, and three different things that people say to use each.

Command: water_plants (Water the plants in a part of the garden.)
1. "Could you water the roses?"
2. "The lawn looks dry, give it some water."
3. "Sprinkle the tomatoes."

Command: tide_times (Look up the tides at a beach.)
1. "When is high tide at Brighton?"
2. "Is the sea out at Malibu now?"
3. "Tell me the tides for Bondi Beach."

Command: {} ({})"""


class Samples:
    """Things that a user might say to get a tool. The model writes them once, for all calls."""

    def __init__(self, template: Template) -> None:
        self._template = template
        self._drafts: dict[
            tuple[str, int], tuple[tuple[int, ...], ...]
        ] = {}  # kept token by token, so any call goes on

    def of(self, tool: Tool, count: int, cache: Cache) -> Steps[list[str]]:
        if quoted := _QUOTED.findall(tool.description):
            return quoted[: 2 * count]
        opening = _SAMPLING.format(_line(tool.name), _purpose(tool))
        drafts, decode = self._drafts.get((opening, count), ((),)), self._template.tokenizer.decode
        while len(drafts) <= count:
            *done, draft = drafts
            lines = "".join(f'\n{n}. "{decode(tokens)}"' for n, tokens in enumerate(done, 1))
            logits = yield Ask(cache, [*self._template.document(f'{opening}{lines}\n{len(drafts)}. "'), *draft])
            token = int(logits[: self._template.vocabulary].argmax())
            words, *after = re.split('["\n]', decode([*draft, token]))
            if after or len(draft) >= SAMPLE_TOKENS:
                drafts = (*done, tuple(self._template.encode(words)), ())
            else:
                drafts = (*done, (*draft, token))
            self._drafts[opening, count] = drafts
            for oldest in list(self._drafts)[:-REMEMBERED_TOOLS]:  # another lane may be doing the same
                self._drafts.pop(oldest, None)
        return [*filter(None, map(decode, drafts)), _purpose(tool) or tool.name]


class Intents:
    """One call's decisions. They have a cache of their own, so the conversation's prompt holds no word of tools."""

    def __init__(self, template: Template, samples: Samples, cache: Cache, room: int) -> None:
        self._template, self._samples, self._cache, self._room = template, samples, cache, room
        self._open: dict[tuple[str, str], str] = {}  # the tool for each recent request that lacked an argument

    def left_open(self, tool: Tool, request: Message) -> None:
        self._open = dict([*self._open.items(), ((request.id, request.gist), tool.name)][-EXCHANGES_SEEN:])

    def has_asked(self, tool: Tool, messages: Sequence[Message]) -> bool:
        """Whether the user is answering a question about this tool's arguments."""
        replies = [place for place, message in enumerate(messages) if message.role == "assistant"]
        return any(self._open.get((messages[i - 1].id, messages[i - 1].gist)) == tool.name for i in replies[-1:])

    def read_ahead(self, tools: Sequence[Tool], messages: Sequence[Message]) -> Steps[None]:
        tokens = yield from self._tokens(tools, messages, "")
        if not self._cache.holds(tokens):
            yield Ask(self._cache, tokens)

    def choose(self, tools: Sequence[Tool], messages: Sequence[Message], *, required: bool) -> Steps[Tool | None]:
        if required and len(tools) == 1:
            return tools[0]
        tokens = yield from self._tokens(tools, messages, "\nIntent:")
        left, probability = [(self._label(tool), tool) for tool in tools], 1.0
        for place in itertools.count():
            label, tool = left[0]
            if place == len(label) or (len(left) == 1 and (required or place == len(label) - 1)):
                break
            logits = yield Ask(self._cache, tokens + label[:place])
            token = max((label[place] for label, _ in left), key=logits.__getitem__)
            probability *= float(np.exp(logits[token] - logits.max()) / np.exp(logits - logits.max()).sum())
            if probability < SURE_ENOUGH and not required:
                return None
            left = [(label, tool) for label, tool in left if label[place] == token]
        return tool

    def _label(self, tool: Tool) -> list[int]:
        """Its last token ends the line, and matters only where one name begins another."""
        encode = self._template.document
        return encode(f"Intent: {_line(tool.name)}\n")[len(encode("Intent:")) :]

    def _tokens(self, tools: Sequence[Tool], messages: Sequence[Message], ending: str) -> Steps[list[int]]:
        columns, count = [], min(SAMPLES_EACH, SAMPLES_IN_ALL // len(tools))
        for tool in tools if count else ():
            samples = yield from self._samples.of(tool, count, self._cache)
            columns.append([Exchange(sample, tool.name) for sample in samples])
        # Mixed, because a small model favours the label that it saw last.
        mixed = filter(None, itertools.chain(*itertools.zip_longest(*columns, *_AMONG_THE_TOOLS)))
        *earlier, last = self._exchanges(messages)
        listed = "".join(f"- {_line(tool.name)}: {_purpose(tool)}\n" for tool in tools)
        labelled = "".join(map(str, (*mixed, *_AFTER_THE_TOOLS, *earlier[-EXCHANGES_SEEN:])))
        tokens = self._template.document(
            f"Messages to a voice assistant, each labelled with its intent. The intents include:\n{listed}\n"
            f"{labelled}Message: {_line(last.said[-LINE_LETTERS:])}".rstrip()
            + ending
        )
        if len(tokens) > self._room:
            raise InputError(f"the tools take more than the {self._room} tokens that fit")
        return tokens

    def _exchanges(self, messages: Sequence[Message]) -> list[Exchange]:
        """The last is the one that has had no reply, and may be empty."""
        exchanges = [Exchange("")]
        for before, message in itertools.pairwise(messages):
            last = exchanges[-1]
            if message.role == "user" and (last.reply or last.intent):
                exchanges.append(Exchange(message.text))
            elif message.role == "user":
                last.said = f"{last.said} {message.text}"
            elif message.call:
                last.intent = last.intent or message.call.name
            elif message.role == "assistant":
                last.reply = last.reply or message.text
                last.intent = last.intent or self._open.get((before.id, before.gist), "")
        if exchanges[-1].reply:
            exchanges.append(Exchange(""))
        return [*(exchange for exchange in exchanges[:-1] if exchange.said), exchanges[-1]]


def _purpose(tool: Tool) -> str:
    return _line(_QUOTED.sub("", tool.description)).rstrip(" ,:")


def _line(text: str, letters: int = LINE_LETTERS) -> str:
    return " ".join(text[:letters].split())
