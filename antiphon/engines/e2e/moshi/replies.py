"""Cuts a voice that never stops sending into replies, by its loudness. No audio is held back."""

from collections.abc import Iterator

from antiphon.audio import Audio, decibels
from antiphon.engines.e2e import Happening, ReplyBegan, ReplyEnded

SOUND_DB = -48
PAUSE_S = 0.8  # longer than those between the sentences of one reply
LONGEST_S = 120
MAX_EARLY_LETTERS = 200


class Replies:
    def __init__(self) -> None:
        self._count = 0
        self._seconds: float | None = None  # of the open reply
        self._quiet_s = 0.0
        self._muted = self._has_words = False
        self._text = ""  # it comes in pieces of words, and a little before their sound
        self._text_is_fresh = False

    def text(self, piece: str) -> Iterator[Happening]:
        if piece.startswith(" "):
            yield from self._words()
        if not self._muted:
            self._text, self._text_is_fresh = (self._text + piece)[-MAX_EARLY_LETTERS:], True

    def audio(self, audio: Audio) -> Iterator[Happening]:
        loud = decibels(audio.samples) > SOUND_DB
        self._quiet_s = 0 if loud else self._quiet_s + audio.seconds
        if self._seconds is None and loud:
            self._count, self._seconds, self._has_words = self._count + 1, 0.0, False
            yield ReplyBegan(str(self._count))
        if self._seconds is None:
            return
        self._seconds += audio.seconds
        over = self._quiet_s >= PAUSE_S or self._seconds >= LONGEST_S
        if not self._muted:
            yield audio
        if over or not self._text_is_fresh:
            yield from self._words()
        self._text_is_fresh = False
        if over:
            self._seconds, self._muted = None, False
            yield ReplyEnded()

    def mute(self, reply: str) -> None:
        """The model cannot be stopped, so the rest of this reply is let go by."""
        if self._seconds is not None and reply == str(self._count):
            self._muted, self._text = True, ""

    def _words(self) -> Iterator[str]:
        if self._text and self._seconds is not None:
            words = self._text if self._has_words else self._text.lstrip()
            self._text, self._has_words = "", True
            yield words
