"""The words that a voice is given for a cue, and how far a transcript is from them."""

import re
from dataclasses import dataclass

from antiphon.benchmarks.synth.cue import Cue
from antiphon.dialogue.text.tokens import CLAUSE_MARKS, SENTENCE_MARKS
from antiphon.errors import InputError
from antiphon.languages import is_unspaced, written_words
from antiphon.metrics.quality.edits import error_rates
from antiphon.metrics.quality.running import Skip

FILLERS = {"en": ("um,", "uh,", "you know,", "I mean,"), "zh": ("嗯，", "呃，", "那个，", "就是，")}
WORDS_PER_FILLER = 6
LONGEST_PHRASE_WORDS = 30  # fits the recogniser's window
_MARKS = tuple(SENTENCE_MARKS + CLAUSE_MARKS)
_LETTER_NAMES = dict(
    zip(("be", "bee", "see", "sea", "eye", "oh", "are", "tea", "you", "why"), "BBCCIORTUY", strict=True)
)


@dataclass(frozen=True)
class Phrase:
    text: str
    pause_s: float = 0.0  # after it; 0 where a long text is only cut for its length
    filler: bool = False  # left out of the check: a recogniser drops these, or takes them for words


def phrases(cue: Cue, language: str) -> tuple[Phrase, ...]:
    words, pauses = written_words(cue.text), dict(cue.pauses)
    if outside := [place for place in pauses if not 0 < place < len(words)]:
        raise InputError(f"a pause after word {outside[0]} is not inside a text of {len(words)} words")
    if cue.spell:
        words = _with_letters(words, cue.spell)
    fillers = _filler_places(len(words), cue, FILLERS[language]) if cue.fillers else {}
    made, first = [], 0
    while first < len(words):
        if first in fillers:
            made.append(Phrase(fillers[first], filler=True))
        last = min([place for place in (*pauses, *fillers) if place > first], default=len(words))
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


def _filler_places(count: int, cue: Cue, fillers: tuple[str, ...]) -> dict[int, str]:
    """By the word that each comes before: one to open with, and the others at least three words from any edge."""
    rng = cue.rng("fillers")
    places = [first + int(rng.integers(2)) for first in range(3, count - 3, WORDS_PER_FILLER)]
    return {0: fillers[rng.integers(2)]} | {place: fillers[rng.integers(len(fillers))] for place in places}


def error_rate(cue: Cue, said: str, heard: str, language: str) -> float | None:
    """WER in percent, or CER in a script without spaces. None if `said` has no words to check."""

    def comparable(text: str) -> str:
        if cue.spell:  # letters may be written run together, in capitals; a word in small ones was said as a word
            text = re.sub(r"\b[A-Z]{2,}\b", lambda run: " ".join(run[0]), text)
            text = re.sub(r"\w+", lambda word: _LETTER_NAMES.get(word[0].lower(), word[0]), text)
        return text

    try:
        by_words, by_characters = error_rates([comparable(said)], [comparable(heard)], language)
    except Skip:
        return None
    return by_characters if is_unspaced(said) else by_words
