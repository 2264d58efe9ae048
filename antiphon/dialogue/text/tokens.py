"""Cuts streamed text into tokens, a character at a time, so that fragment boundaries cannot matter."""

import re
from dataclasses import dataclass

from antiphon.dialogue.text.markup import strip_markup
from antiphon.languages import is_unspaced

SENTENCE_MARKS = ".!?…。！？।॥؟۔"
CLAUSE_MARKS = ",;:—–，、；：،؛"
_OPENERS = "\"'“‘«({「『（《¿¡"
_TRAILERS = SENTENCE_MARKS + CLAUSE_MARKS + "\"'”’»)}」』）》"
_CUT_WITHOUT_SPACE = "。！？।॥؟۔，、；：،؛—"
_LINE_BREAKS = "\n\r\u2028\u2029"
_UNSPACED_WORD_CHARS = 2  # about a word of Chinese
_MAX_TOKEN_CHARS = 200  # bounds every pattern match, which keeps time linear on any input


@dataclass(frozen=True)
class Token:
    text: str = ""  # without markup; empty if it only ends a line or a table cell
    space_before: bool = False
    ends_line: bool = False
    ends_cell: bool = False

    @property
    def core(self) -> str:
        """The text without the punctuation around it."""
        return re.sub(r"^(\.{2,}|[—…])", "", self.text.rstrip(_TRAILERS).lstrip(_OPENERS))

    @property
    def trailer(self) -> str:
        return self.text[len(self.text.rstrip(_TRAILERS)) :]


class Tokenizer:
    """Its state is all immutable values, so a shallow copy is independent."""

    def __init__(self) -> None:
        self._raw = ""
        self._space_before = False
        self._starts_line = True
        self._starts_reply = True
        self._cut_is_due = False
        self._in_link_target = False

    def push(self, char: str) -> Token | None:
        if char.isspace():
            token = self._cut(char)
            self._space_before = True
            self._in_link_target = False
            return token
        if self._in_link_target or (char == "(" and self._raw.endswith("]")):
            self._in_link_target = char != ")"
            return None
        # A closing quote or bracket belongs with the mark before it.
        must_cut = (self._cut_is_due and char not in _TRAILERS) or len(self._raw) >= _MAX_TOKEN_CHARS
        token = self._cut("") if must_cut or self._begins_unspaced_word(char) else None
        self._raw += char
        self._cut_is_due |= char in _CUT_WITHOUT_SPACE
        return token

    def flush(self) -> Token | None:
        # What looks like bare markup stays, as "-" may yet become "-5".
        return self._cut("") if self._text(space_follows=False) else None

    def _begins_unspaced_word(self, char: str) -> bool:
        """Uncut, a whole clause would have to be written before it is spoken, and be heard whole or not at all."""
        if not (is_unspaced(char) and is_unspaced(self._raw)):
            return False
        return self._raw[-1] in _TRAILERS or sum(map(is_unspaced, self._raw)) >= _UNSPACED_WORD_CHARS

    def _text(self, space_follows: bool) -> str:
        return strip_markup(
            self._raw, starts_line=self._starts_line, starts_reply=self._starts_reply, space_follows=space_follows
        )

    def _cut(self, whitespace: str) -> Token | None:
        ends_line = bool(whitespace) and whitespace in _LINE_BREAKS
        cells = self._text(space_follows=bool(whitespace) and not ends_line)
        token = Token(" ".join(cells.replace("|", " ").split()), self._space_before, ends_line, cells.endswith("|"))
        self._raw, self._cut_is_due = "", False
        if token.text:
            self._space_before = self._starts_line = self._starts_reply = False
        self._starts_line |= ends_line
        return token if token.text or ends_line or token.ends_cell else None
