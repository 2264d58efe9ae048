"""The transcript. Finished turns scroll by; on a terminal, the last line shows the one in progress."""

import shutil
from typing import TextIO

from antiphon.clients.connection import ServerEvent
from antiphon.clients.conversation import Conversation, Utterance
from antiphon.printable import printable

MAX_UNFINISHED = 8  # a server may never finish some
_LABEL = 7
_ERASE, _NO_WRAP, _WRAP = "\r\x1b[K", "\x1b[?7l", "\x1b[?7h"


class Screen:
    def __init__(self, out: TextIO) -> None:
        self._out, self._live = out, out.isatty()
        self._unfinished: dict[str, Utterance] = {}

    def note(self, event: ServerEvent) -> None:
        conversation = Conversation()  # one that lasted would remember the whole call
        conversation.utterances = self._unfinished
        conversation.note(event, 0.0)
        for item_id, utterance in list(self._unfinished.items()):
            if utterance.final or len(self._unfinished) > MAX_UNFINISHED:
                self._finish(item_id)
        for error in conversation.errors:
            self.show("error", error)
        self._write("")

    def show(self, label: str, text: str) -> None:
        if text := printable(text):
            self._write(f"{label + ':':<{_LABEL}}{text}\n")

    def close(self) -> None:
        for item_id in list(self._unfinished):
            self._finish(item_id)
        self._write("")

    def _finish(self, item_id: str) -> None:
        utterance = self._unfinished.pop(item_id)
        self.show(utterance.speaker, utterance.text)

    def _write(self, lines: str) -> None:
        self._out.write(f"{_ERASE}{lines}{_NO_WRAP}{self._in_progress()}{_WRAP}" if self._live else lines)
        self._out.flush()

    def _in_progress(self) -> str:
        room = max(1, shutil.get_terminal_size().columns - _LABEL - 1)
        for utterance in reversed(self._unfinished.values()):
            if text := printable(utterance.text):
                return f"{utterance.speaker + ':':<{_LABEL}}{text[-room:]}"
        return ""
