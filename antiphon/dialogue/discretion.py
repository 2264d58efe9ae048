"""Keeps what is said in a call out of our log, where the error of a library, a server or a tool may quote it."""

import functools
import logging
import re
import traceback
import weakref
from contextvars import ContextVar
from typing import Any

from antiphon.dialogue.history import History

RECENT_CHARACTERS = 50_000  # of the history, which is more than a local model is shown
BLANK = "***"

_WORD = re.compile(r"\\u[0-9a-fA-F]{4}|\\[nrt]|[^\W_]+")
_FRAME = ("  File ", "Traceback ")
_history: ContextVar["weakref.ref[History] | None"] = ContextVar("history", default=None)


def keep_out_of_the_log(history: History) -> None:
    """For this task and those that it starts. What the operator's own code logs is left alone."""
    _install()
    _history.set(weakref.ref(history))


@functools.cache
def _install() -> None:
    make = logging.getLogRecordFactory()  # a logger's filter does not see its children's records

    def discreet(*arguments: Any, **named: Any) -> logging.LogRecord:
        record, reference = make(*arguments, **named), _history.get()
        if (record.name or "").startswith("antiphon.") and reference and (history := reference()):
            _blank(record, _recent(history))
        return record

    logging.setLogRecordFactory(discreet)


def _recent(history: History) -> str:
    text = ""
    for item in reversed(history.items):
        if len(text) < RECENT_CHARACTERS:
            text += f" {item.text} {item.call.arguments if item.call else ''}"
    return text.casefold()


def _blank(record: logging.LogRecord, said: str) -> None:
    words = set(_WORD.findall(said))

    def blanked(match: re.Match[str]) -> str:
        word = match[0].casefold()
        # Not every script has spaces, so there a quotation may start anywhere.
        quoted = word in words if word.isascii() else word in said
        return BLANK if quoted or word.startswith("\\u") else match[0]

    clean = functools.partial(_WORD.sub, blanked)
    if isinstance(record.args, tuple):
        record.args = tuple(clean(str(value)) if isinstance(value, str | Exception) else value for value in record.args)
    if record.exc_info:
        parts = traceback.format_exception(*record.exc_info)
        record.exc_text = "".join(part if part.startswith(_FRAME) else clean(part) for part in parts).rstrip()
        record.exc_info = None
