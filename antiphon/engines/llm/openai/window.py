"""The part of one call's history that is sent. Old turns leave many at a time, since the rest must be read again."""

import itertools
from collections.abc import Sequence

from antiphon.engines.llm import Message

BYTES_PER_TOKEN, TOKENS_AROUND_A_MESSAGE = 3.5, 5  # the server's tokeniser is not known
LEFT_AFTER_TRIM = 1 / 3
LONGEST_REQUEST = 4  # in shares: beyond this, even unanswered messages leave, or one too long would fail every turn


class Window:
    def __init__(self, share: int) -> None:
        self._share = share
        self._oldest: str | None = None

    def fit(self, messages: Sequence[Message], *, slack: float) -> list[Message]:
        """Trim if the history fills more than `slack` of its share. The instructions always stay."""
        instructions, *history = messages
        history = history[next((i for i, message in enumerate(history) if message.id == self._oldest), 0) :]
        size_from = list(itertools.accumulate(map(_tokens, reversed(history))))[::-1]
        if history and size_from[0] > self._share * slack and (first := self._cut(history, size_from, slack)):
            history = history[first:]
            self._oldest = history[0].id
        return [instructions, *history]

    def _cut(self, history: Sequence[Message], size_from: Sequence[float], slack: float) -> int:
        """Always before something that the user said, so a tool call stays with its result."""
        asked = [i for i, message in enumerate(history) if _is_input(message)]
        *earlier, latest = [0, *(i for i in asked if i and not _is_input(history[i - 1]))]
        if size_from[latest] > self._share * LONGEST_REQUEST:
            return max(asked, default=0)
        # A follow-up makes no sense without the exchange before it.
        fallback = earlier[-1] if earlier and size_from[earlier[-1]] <= self._share * slack else latest
        return next((i for i in earlier if size_from[i] <= self._share * LEFT_AFTER_TRIM), fallback)


def settled(messages: Sequence[Message]) -> Sequence[Message]:
    """Up to the model's last turn."""
    return messages[: 1 + max((i for i, message in enumerate(messages) if not _is_input(message)), default=0)]


def _is_input(message: Message) -> bool:
    return message.role in ("user", "system")


def _tokens(message: Message) -> float:
    """Audio is not counted: the history has a limit of its own for that."""
    call = message.call.name + message.call.arguments if message.call and message.role == "assistant" else ""
    return len((message.text + call).encode(errors="replace")) / BYTES_PER_TOKEN + TOKENS_AROUND_A_MESSAGE
