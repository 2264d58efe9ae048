"""Releases each word of a streamed reply as soon as its reading and its break are certain."""

import copy
import enum
from dataclasses import dataclass

from antiphon.dialogue.text import foreign, readings
from antiphon.dialogue.text.readings import Context, Reading
from antiphon.dialogue.text.tokens import CLAUSE_MARKS, SENTENCE_MARKS, Token, Tokenizer
from antiphon.languages import ENGLISH


class Break(enum.IntEnum):
    NONE = 0
    CLAUSE = 1
    SENTENCE = 2


@dataclass(frozen=True)
class Word:
    """A word, or a bare mark when a break turns up after its word has gone, as in "Plan \\n" or "a - b"."""

    written: str  # without markup, with its punctuation and leading space: joined, these are the clean reply
    spoken: str  # for the voice: never empty, and closed by a mark if `ends` is a break
    ends: Break


class _NeedsNextToken(Exception):
    """The reading depends on text that has not arrived."""


class WordSplitter:
    """Splits one reply. The words are the same however the text is cut into fragments."""

    def __init__(self, language: str = ENGLISH) -> None:
        self._language = language
        self._tokenizer = Tokenizer()
        self._held: tuple[Token, ...] = ()
        self._previous = Token()
        self._previous_opened_sentence = False
        self._last_break = Break.SENTENCE
        self._unspoken = ""  # punctuation that waits to be written with the next word
        self._has_written = False

    def push(self, text: str) -> list[Word]:
        """Take any fragment and return the words that are now certain."""
        words = []
        for char in text:
            if token := self._tokenizer.push(char):
                self._held += (token,)
                words += self._release(force=False)
        return words

    def peek(self) -> str:
        """The best guess at how the text still held will be spoken."""
        trial = copy.copy(self)
        trial._tokenizer = copy.copy(self._tokenizer)
        return " ".join(word.spoken for word in trial.flush())

    def flush(self) -> list[Word]:
        """Release what is held, because the model has ended or stalled. More text may follow."""
        if token := self._tokenizer.flush():
            self._held += (token,)
        return self._release(force=True)

    def _release(self, force: bool) -> list[Word]:
        def following() -> Token:
            if self._held[0].ends_line or (force and len(self._held) == 1):
                return Token()
            if len(self._held) == 1:
                raise _NeedsNextToken
            return self._held[1]

        words = []
        while self._held:
            token = self._held[0]
            try:
                reading = self._read(token, Context(self._previous, self._previous_opened_sentence, following))
            except _NeedsNextToken:
                break
            self._held = self._held[1:]
            if word := self._word(token, reading.words, token.trailer[reading.absorbs_stop :]):
                words.append(word)
        return words

    def _read(self, token: Token, context: Context) -> Reading:
        if self._language == ENGLISH:
            return readings.read(token, context)
        return foreign.read(token, context, self._language)

    def _is_audible(self, char: str) -> bool:
        return char.isalnum() or (self._language != ENGLISH and char in foreign.SPOKEN_SYMBOLS)

    def _word(self, token: Token, reading: str, trailer: str) -> Word | None:
        space = " " if token.text and token.space_before and self._has_written else ""
        written = self._unspoken + space + token.text
        self._has_written |= bool(token.text)
        ends, mark = _break_after(token, trailer)
        if not any(map(self._is_audible, reading)):
            reading = ""
            if ends is Break.NONE and token.text in ("-", "--"):
                ends, mark = Break.CLAUSE, ","
            if ends <= self._last_break:
                self._unspoken = written
                return None
        self._previous = Token() if ends is Break.SENTENCE else token
        self._previous_opened_sentence = self._last_break is Break.SENTENCE
        self._last_break, self._unspoken = ends, ""
        return Word(written, reading + mark, ends)


def _break_after(token: Token, trailer: str) -> tuple[Break, str]:
    if stops := [mark for mark in trailer if mark in SENTENCE_MARKS]:
        return Break.SENTENCE, "?" if "?" in stops else stops[-1]
    if token.ends_line:
        return Break.SENTENCE, "."
    if pauses := [mark for mark in trailer if mark in CLAUSE_MARKS]:
        return Break.CLAUSE, "," if pauses[0] in "—–" else pauses[0]
    return (Break.CLAUSE, ",") if token.ends_cell else (Break.NONE, "")


def split_words(text: str, language: str = ENGLISH) -> list[Word]:
    """The words of a whole text."""
    splitter = WordSplitter(language)
    return splitter.push(text) + splitter.flush()
