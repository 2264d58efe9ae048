"""Work as a generator that asks for logits, and is run one short pass at a time.

The passes happen outside the generator, so one that is stopped leaves it whole and can be made again.
"""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from antiphon.engines.llm import ToolCall

STEP_TOKENS = 32

Logits = NDArray[np.float32]


class Cache(ABC):
    """One view of the shared network: the tokens that it has read, and their keys and values."""

    def __init__(self) -> None:
        self.tokens: list[int] = []

    @abstractmethod
    def run(self, new: Sequence[int]) -> Logits:
        """The logits of the token after `self.tokens` and `new`. Anything held past `self.tokens` is overwritten."""

    def holds(self, tokens: list[int]) -> bool:
        return self.tokens[: len(tokens)] == tokens

    def read(self, tokens: list[int]) -> Logits | None:
        """One pass towards these tokens. Once it has read them all, the logits of the next."""
        pairs = enumerate(zip(self.tokens, tokens, strict=False))
        del self.tokens[next((i for i, (old, new) in pairs if old != new), len(tokens) - 1) :]
        new = tokens[len(self.tokens) :][:STEP_TOKENS]
        logits = self.run(new)
        self.tokens += new
        return logits if len(self.tokens) == len(tokens) else None


@dataclass(frozen=True)
class Ask:
    cache: Cache
    tokens: list[int]


T = TypeVar("T")
Steps = Generator[Ask | str | ToolCall, Any, T]  # an `Ask` is answered with logits, and the rest is output


class Work:
    def __init__(self, steps: Steps[None]) -> None:
        self._steps = steps
        self._waiting: Ask | None = None

    def step(self) -> str | ToolCall | None:
        """At most one pass. The text is empty while there is no output yet, and None at the end."""
        if isinstance(part := self._waiting or self._resume(None), Ask):
            self._waiting = part
            if (logits := part.cache.read(part.tokens)) is not None:
                part = self._resume(logits)
        self._waiting = part if isinstance(part, Ask) else None
        return "" if isinstance(part, Ask) else part

    def _resume(self, logits: Logits | None) -> Ask | str | ToolCall | None:
        try:
            return self._steps.send(logits)
        except StopIteration:
            return None
