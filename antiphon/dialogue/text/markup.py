"""Removes what is written for the eye alone: Markdown, emoji and chat special tokens."""

import re

_LINE_MARKER = re.compile(r"[#>]+|[-+*•]|[-=_*]{3,}|```.*")
_LIST_NUMBER = re.compile(r"\d{1,2}[.)]")
_INLINE = re.compile(
    r"""
      <[|｜][^>]*>? | </?[A-Za-z][\w-]*/?> | \[/?INST\]     # special tokens and tags
    | !?\[ | \] | `+ | ~~ | \\(?![^\W_]) | :?-{3,}:?        # links, code, escapes and rules
    | (?<![\d*])\*+ | (?<!\*)\*+(?![\d*])                   # emphasis, but not 2*3
    | (?<!\w)_+ | _+(?!\w)                                  # emphasis, but not snake_case
    | [\U0001f000-\U0001faff\U000e0020-\U000e007f\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\u20e3\ufe0f\ufffd]\u200d?
    | \u200d(?![^\W_])                                      # an emoji's joiner; Indic words need theirs
    """,
    re.VERBOSE,
)


def strip_markup(raw: str, *, starts_line: bool, starts_reply: bool, space_follows: bool) -> str:
    """One token without its markup. Table bars stay, since they mark a pause."""
    if starts_line and _LINE_MARKER.fullmatch(raw):
        return ""
    if raw in ("*", "**") and space_follows:
        return raw  # emphasis touches a word, so this is arithmetic
    text = _INLINE.sub("", raw)
    is_list_number = starts_line and space_follows and _LIST_NUMBER.fullmatch(text)
    # A reply that opens with "42." is giving an answer, not a list.
    return "" if is_list_number and (not starts_reply or text[:-1] == "1") else text
