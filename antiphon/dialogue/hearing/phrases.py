"""The English that bears on turn-taking, as patterns over `plain` text."""

import re

from antiphon.languages import spaced


def plain(text: str) -> str:
    """Lower case, with single spaces and no punctuation. A Chinese or Japanese character is a word."""
    return " ".join(re.findall(r"[\w']+", spaced(text).lower().replace("’", "'")))


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b(?!')")


_AGREEMENT = (
    r"y(?:e+a*h*|es|ep|up|a+h?)|(?:ok(?:ay)?|o k|'?kay|all? ?right)(?: then)?|uh hu[hm]|m+ ?hm+|sure|exactly|indeed"
    r"|totally|absolutely|of course|(?:i )?see|i (?:know|agree|can't wait)|got(?: it| you|cha)|(?:that )?makes sense"
    r"|go on|really|fair enough|no (?:way|problem|kidding)|oh (?:no|my(?: god| gosh)?)"
    r"|(?:thanks|thank you)(?: (?:very|so) much)?"
    r"|(?:that's |sounds |very )?(?:right|true|good|great|nice|cool|fine|perfect|awesome|interesting|amazing)"
)
_NOISE = r"u+h*m*|h*m+(?:h+m+)?|a+h*|o+h*|e+r*m*|u*h+u+h*|a?(?:ha+)+h?|ugh|ahem|a+choo|pf+t?|phew|whoa|wo+w|huff"
_WHILE = r"(?:a|one) (?:second|sec|moment|minute)"
_WAIT = (
    rf"(?:stop|wait|(?:hold|hang) on)(?: {_WHILE})?|(?:just|give me) {_WHILE}|one (?:second|moment)"
    r"|let me (?:think|see|check)"
)
_OPENERS = r"(?:(?:so|well|yes|yeah|no|oh|okay|um|uh|hi|hello|hey|actually|and|but|please) )*"

ACKNOWLEDGEMENT = any_of(_AGREEMENT, _NOISE)
NOISE = any_of(_NOISE)
SHORT_ANSWER = any_of(_AGREEMENT, "uh uh|huh")
STOP = any_of(_WAIT, "no|nope|enough|quiet|shut up|pause|cancel")
ONLY_WAIT = re.compile(rf"{_OPENERS}(?:(?:{_WAIT})\b ?)+(?:please)?$")
UNFINISHED = re.compile(r"\b(?:umm?|uhh?|uhm|erm|and|or|but|because|the|an|my|your|our|their|if|than)$")
SUBJECT_FIRST = re.compile(
    rf"{_OPENERS}(?:i|we|he|she|they|it|there|this|that|these|those|the|my|our|his|her|their|some|someone|everyone"
    r"|people|last|yesterday|today)\b"
)
ORDER = re.compile(r"\b(?:i|we)(?:'d like| would like|'ll (?:have|take)| (?:want|need) (?!to\b))|\bplease\b")
DIGIT_WORD = any_of("zero|oh|one|two|three|four|five|six|seven|eight|nine")
