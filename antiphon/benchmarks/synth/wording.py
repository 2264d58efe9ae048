"""The words that a voice is given for a cue, and how far a transcript is from them."""

import difflib
import re
from dataclasses import dataclass

from antiphon.benchmarks.synth.cue import Cue
from antiphon.dialogue.text.tokens import CLAUSE_MARKS, SENTENCE_MARKS
from antiphon.errors import InputError
from antiphon.languages import is_unspaced, written_words
from antiphon.metrics.quality.edits import error_rates
from antiphon.metrics.quality.running import Skip

FILLERS = {"en": (" um,", " uh,", " you know,", " I mean,"), "zh": ("嗯，", "呃，", "那个，", "就是，")}
WORDS_PER_FILLER = 6
LONGEST_PHRASE_WORDS = 30  # fits the recogniser's window
_MARKS = tuple(SENTENCE_MARKS + CLAUSE_MARKS)
# A recogniser leaves fillers out, or spells them as it likes.
_ANY_FILLER = re.compile(r"\b(u+[mh]+|a+h+m*|e+r+m*|eh|oh|you know|i mean)\b|[嗯呃额恩]|那个|就是", re.IGNORECASE)
_LETTER_NAMES = dict(
    zip(("be", "bee", "see", "sea", "eye", "oh", "are", "tea", "you", "why"), "BBCCIORTUY", strict=True)
)


@dataclass(frozen=True)
class Phrase:
    text: str
    pause_s: float = 0.0  # after it; 0 where a long text is only cut for its length


def phrases(cue: Cue, language: str) -> tuple[Phrase, ...]:
    words, pauses = written_words(cue.text), dict(cue.pauses)
    if outside := [place for place in pauses if not 0 < place < len(words)]:
        raise InputError(f"a pause after word {outside[0]} is not inside a text of {len(words)} words")
    if cue.spell:
        words = _with_letters(words, cue.spell)
    if cue.fillers:
        words = _with_fillers(words, cue, FILLERS[language])
    made, first = [], 0
    while first < len(words):
        last = min([place for place in pauses if place > first], default=len(words))
        if last - first > LONGEST_PHRASE_WORDS:
            within = range(first + 1, first + LONGEST_PHRASE_WORDS + 1)
            last = max(within, key=lambda place: (words[place - 1].endswith(_MARKS), place))
        text = "".join(words[first:last]).strip()
        made.append(Phrase(text if last == len(words) else _left_open(text), pauses.get(last, 0.0)))
        first = last
    return tuple(made)


def _left_open(text: str) -> str:
    """A comma keeps the voice from sounding finished."""
    return text if text.endswith(_MARKS) else f"{text},"


def _with_letters(words: list[str], word: str) -> list[str]:
    # With hyphens or spaces between them, a voice reads A as the article.
    letters = ", ".join(letter for letter in word.upper() if letter.isalnum())
    whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE)
    if not any(map(whole.search, words)):
        return [*words[:-1], _left_open(words[-1]), f" {letters}."]
    return [_left_open(whole.sub(letters, each)) if whole.search(each) else each for each in words]


def _with_fillers(words: list[str], cue: Cue, fillers: tuple[str, ...]) -> list[str]:
    """One to open with, and one somewhere in each further stretch."""
    rng, words = cue.rng("fillers"), list(words)
    for first in range(1, len(words) - 2, WORDS_PER_FILLER):
        place = int(rng.integers(first, min(first + WORDS_PER_FILLER - 1, len(words) - 2)))
        words[place] = _left_open(words[place]) + fillers[rng.integers(len(fillers))]
    words[0] = f"{fillers[rng.integers(2)].strip().capitalize()} {words[0]}"
    return words


def error_rate(cue: Cue, said: str, heard: str, language: str) -> float | None:
    """WER in percent, or CER in a script without spaces. None if `said` has no words to check."""

    def comparable(text: str) -> str:
        if cue.fillers:
            text = _ANY_FILLER.sub(" ", text)
        if cue.spell:  # letters may be written run together, in capitals; a word in small ones was said as a word
            text = re.sub(r"\b[A-Z]{2,}\b", lambda run: " ".join(run[0]), text)
            text = re.sub(r"\w+", lambda word: _LETTER_NAMES.get(word[0].lower(), word[0]), text)
        return text

    if cue.fillers:
        heard = _less_misheard_fillers(said, heard)
    try:
        by_words, by_characters = error_rates([comparable(said)], [comparable(heard)], language)
    except Skip:
        return None
    return by_characters if is_unspaced(said) else by_words


def _less_misheard_fillers(said: str, heard: str) -> str:
    """An "um" may come back as "on". A word that stands just where a filler did is taken for it."""
    ours, theirs = written_words(said), written_words(heard)
    meant, got = ([word.strip(" " + "".join(_MARKS)).lower() for word in words] for words in (ours, theirs))
    for _, first, last, start, end in difflib.SequenceMatcher(None, meant, got, autojunk=False).get_opcodes():
        if last - first == end - start == 1 and _ANY_FILLER.search(ours[first]):
            theirs[start] = ""
    return "".join(theirs)
