"""Tokens in any language but English: the voice reads them as written, so only their full stops need judging."""

import re

from antiphon.dialogue.text.readings import Context, Reading
from antiphon.dialogue.text.tokens import CLAUSE_MARKS, Token

SPOKEN_SYMBOLS = "%€$£¥₽₹°+=&×÷§"

# In lower case. Something always follows the first kind; the second kind may also end a sentence.
_LEADING = {
    "de": "hr fr nr bzw ca vgl ggf evtl inkl zzgl bspw sog z.b d.h u.a",
    "es": "sr sra srta dra ej p.ej av avda núm pág ee",
    "fr": "mm mme mlle av bd cf env p.ex",
    "it": "sig dott avv ing pag p.es",
    "nl": "dhr mevr mr bijv nr ca o.a",
    "pl": "np ul nr ok godz tzn tzw tj inż m.in św",
    "pt": "sr sra dra av pág p.ex",
    "ru": "ул им проф см напр т.е т.к",
}
_TITLES = ("dr", "prof", "st")
_TRAILING = re.compile(r"etc|ecc|usw|itd|itp|enz|str|mio|mrd|min|max|tel|uds?|uu|aprox|tys|руб|тыс|млн|др")
# German capitalises nouns, so a capital after "3." does not show that a sentence has begun.
_BEFORE_GERMAN_ORDINAL = re.compile(r"am|im|vom|zum|zur|beim|ins|de[rmns]|die|das|(?:jede|[msd]?eine|ihre)[rmns]?")
_GERMAN_MONTH = re.compile(r"Januar|Februar|März|April|Mai|Ju[nl]i|August|Oktober|(?:Sept|Nov|Dez)ember")


def read(token: Token, context: Context, language: str) -> Reading:
    if re.match(r"\.(?!\.)", token.trailer) and _goes_on(token, context, language):
        return Reading(f"{token.core}.", absorbs_stop=True)
    return Reading(token.core)


def _goes_on(token: Token, context: Context, language: str) -> bool:
    core = token.core
    if token.trailer != ".":
        return any(mark in CLAUSE_MARKS for mark in token.trailer)
    if core.lower() in (*_TITLES, *_LEADING.get(language, "").split()):
        return bool(context.following().text)
    if len(core) == 1 and core.isupper():  # an initial, "M." or the end of "z. B."
        return bool(context.following().text)
    if not (re.fullmatch(r"\d+|\w|(?:\w{1,2}\.)+\w{1,2}", core) or _TRAILING.fullmatch(core.lower())):
        return False
    following = context.following()
    if following.core[:1].islower() or re.fullmatch(r"[^\W\d]\.,?", following.text):
        return True
    if language == "de" and re.fullmatch(r"\d{1,3}", core) and following.text:
        return bool(_BEFORE_GERMAN_ORDINAL.fullmatch(context.before.lower()) or _GERMAN_MONTH.fullmatch(following.core))
    return core.isalpha() and following.core[:1].isdigit()
