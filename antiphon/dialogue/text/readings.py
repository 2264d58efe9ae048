"""English readings that depend on a token's neighbours, and whether its full stop ends the sentence."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from antiphon.dialogue.text import numbers
from antiphon.dialogue.text.tokens import Token

_MONTHS = {name[:3]: name for name in numbers.MONTHS if name != "May"} | {"Sept": "September"}
_LEADING_ABBREVIATIONS = {
    "Dr": "Doctor", "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Prof": "Professor", "Mt": "Mount", "St": "Saint",
    "e.g": "for example", "E.g": "For example", "i.e": "that is", "I.e": "That is", "vs": "versus",
    "approx": "approximately",
}  # fmt: skip
_TRAILING_ABBREVIATIONS = _MONTHS | {
    "etc": "et cetera", "Jr": "Junior", "Sr": "Senior", "Inc": "Incorporated", "Ltd": "Limited", "Ave": "Avenue",
    "Rd": "Road", "Blvd": "Boulevard", "Ph.D": "P-H-D",
}  # fmt: skip
# After "U.S." or an initial a capital may be a name, so only these show that a sentence has begun.
_SENTENCE_OPENER = re.compile(
    r"(A|An|The|This|That|These|Those|There|Then|Here|It|Its|I|You|Your|We|He|She|They|His|Her|Their|Our|My|And|But|So"
    r"|If|In|On|At|For|As|Is|Are|Do|Does|Did|Can|Would|What|When|Where|Which|Who|Why|How|However|Also|Let|Please)"
    r"(['’]\w+)?,?"
)
_CONTINUES_A_TIME = re.compile(r"\w+day|Eastern|Central|Mountain|Pacific|[A-Z]{2,4}")
_HALF_DAY = re.compile(r"[ap]\.?m", re.IGNORECASE)
_DAY = r"[1-9]|[12]\d|3[01]"
_NON_LATIN_SCRIPT = re.compile(r"[\u0400-\u1dff\u3040-\ud7af]")


@dataclass(frozen=True)
class Context:
    previous: Token  # empty at the start of a sentence
    previous_opened_sentence: bool
    following: Callable[[], Token]  # asking holds the word back until the next has arrived, so ask last

    @property
    def before(self) -> str:
        """The previous word, unless punctuation parts it from this one."""
        return self.previous.core if self.previous.trailer in ("", ".") else ""


@dataclass(frozen=True)
class Reading:
    words: str
    absorbs_stop: bool = False  # the full stop after it only marks an abbreviation


def read(token: Token, context: Context) -> Reading:
    core = token.core
    if _NON_LATIN_SCRIPT.search(core):
        return Reading(core)
    if token.trailer.startswith(".") and (reading := _abbreviation(token, context)):
        return reading
    after = (lambda: "") if token.trailer not in ("", ")") else (lambda: context.following().core)
    return Reading(_beside_neighbours(core, context, after) or numbers.read(core))


def _abbreviation(token: Token, context: Context) -> Reading | None:
    core, before = token.core, context.before

    def after() -> str:
        return context.following().text.lstrip("\"'“‘(")

    def ending_if(words: str, starts_sentence: Callable[[str], object]) -> Reading:
        if token.trailer.strip("\"'”’)") != ".":  # as in "etc.," the other mark decides
            return Reading(words, absorbs_stop=True)
        return Reading(words, absorbs_stop=bool(after()) and not starts_sentence(after()))

    def capitalised(text: str) -> bool:
        return text[:1].isupper()

    if core in ("St", "Dr"):
        after_name = (before.istitle() and not context.previous_opened_sentence) or before[:1].isdigit()
        if core == "St" and ((after_name and before not in ("Mount", "Mt")) or not capitalised(after())):
            return ending_if("Street", capitalised)
        if core == "Dr" and after_name and (not capitalised(after()) or _SENTENCE_OPENER.fullmatch(after())):
            return ending_if("Drive", capitalised)
    if core == "No" and token.trailer == "." and after()[:1].isdigit():
        return Reading("Number", absorbs_stop=True)
    if core in _LEADING_ABBREVIATIONS:
        return Reading(_LEADING_ABBREVIATIONS[core], absorbs_stop=True)
    if core in _MONTHS and not (before[:1].isdigit() or after()[:1].isdigit()):
        return None  # "Jan." is also a name
    if core in _TRAILING_ABBREVIATIONS:
        return ending_if(_TRAILING_ABBREVIATIONS[core], capitalised)
    if core in numbers.UNITS and core.isalpha() and before[-1:].isdigit():
        return ending_if(numbers.unit(core, before), capitalised)
    if re.fullmatch(r"[\d:]*[ap]\.m", core, re.IGNORECASE):
        words = numbers.read(core) if core[0].isdigit() else f"{core[0].upper()}-M"
        return ending_if(words, lambda text: capitalised(text) and not _CONTINUES_A_TIME.match(text))
    if core != "I" and re.fullmatch(r"[A-Z](\.[A-Z])*", core):
        # Hyphens make the voice spell the letters, but it takes a final "-A" for the article.
        return ending_if(core.replace(".", "" if core.endswith("A") else "-"), _SENTENCE_OPENER.fullmatch)
    return None


def _beside_neighbours(core: str, context: Context, after: Callable[[], str]) -> str | None:
    before = context.before
    after_number = before[-1:].isdigit()
    if core in numbers.UNITS and (after_number or core.startswith("°")):
        return numbers.unit(core, before)
    if after_number and _HALF_DAY.fullmatch(core):
        return f"{core[0].upper()}-M"
    if after_number and core in ("-", "x", "/") and after().lstrip("$€£")[:1].isdigit():
        return {"-": "to" if ":" in before else "minus", "x": "times", "/": "divided by"}[core]
    if _is_scale(core) and (price := _match_price(context.previous.text.lstrip("(\"'“‘~"))):
        return f"{core} {numbers.CURRENCIES[price[1]][0]}s"
    if (price := _match_price(core.lstrip("~"))) and _is_scale(after()):
        return numbers.read(core.replace(price[1], ""))
    if _MONTHS.get(before, before) in numbers.MONTHS and (days := re.fullmatch(rf"({_DAY})(?:[-–]({_DAY}))?", core)):
        return " to ".join(numbers.ordinal(day) for day in days.groups() if day)
    if before.isdecimal() and re.fullmatch(r"1/[2348]|2/3|3/4", core):
        return f"and {numbers.read(core)}".replace("one", "a")
    if _is_phone_group(core, before, after):
        return ("plus " if core[0] == "+" else "") + numbers.digits(core)
    if re.fullmatch(_DAY, core) and after() in numbers.MONTHS:
        return f"{'' if before.lower() == 'the' else 'the '}{numbers.ordinal(core)} of"
    if re.fullmatch(r"\d\d?:00", core) and _HALF_DAY.fullmatch(after()):
        return numbers.cardinal(str(int(core[:-3])))
    if re.fullmatch(r"[12]\d{3}", core) and after() in numbers.UNITS:
        return numbers.cardinal(core)
    return None


def _is_scale(word: str) -> bool:
    return word in ("thousand", "million", "billion", "trillion")


def _match_price(text: str) -> re.Match[str] | None:
    return re.fullmatch(rf"-?([$€£])(?:{numbers.NUMBER})(?:[-–]\1?(?:{numbers.NUMBER}))?", text)


def _is_phone_group(core: str, before: str, after: Callable[[], str]) -> bool:
    if re.fullmatch(r"\d{2,6}", core) and re.fullmatch(r"\+\d{1,3}|\d{3}|0\d{2,4}", before):
        return True
    return bool(re.fullmatch(r"\d{3}|\+\d{1,3}", core) and re.fullmatch(r"\d{2,4}(-\d{3,4})*", after()))
