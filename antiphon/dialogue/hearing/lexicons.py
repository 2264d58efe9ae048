"""How a listener says "go on" or "stop" in each language, as patterns over `phrases.plain` text."""

import re
from dataclasses import dataclass

from antiphon.dialogue.hearing import phrases
from antiphon.languages import ENGLISH


@dataclass(frozen=True)
class Lexicon:
    acknowledgement: re.Pattern[str]
    short_answer: re.Pattern[str]
    stop: re.Pattern[str]  # sought in what is left without the acknowledgements
    no: str  # alone, it may be the start of an acknowledgement


def _lexicon(*, agreement: str = "ok", stop: str = "stop", no: str = "no") -> Lexicon:
    short_answer = phrases.any_of(agreement, r"ok(?:ay|ey)?|o k|m+ ?hm+|uh hu[hm]|aha")
    acknowledgement = phrases.any_of(short_answer.pattern, phrases.NOISE.pattern)
    # In many languages "no" is also "not", so it counts only by itself.
    return Lexicon(acknowledgement, short_answer, phrases.any_of(stop, "stop", rf"^{no}(?: {no})*$"), no)


_ANY_LANGUAGE = _lexicon()
_LEXICONS = {
    ENGLISH: Lexicon(phrases.ACKNOWLEDGEMENT, phrases.SHORT_ANSWER, phrases.STOP, "no"),
    "de": _lexicon(
        agreement="ja+|genau|stimmt|richtig|(?:alles )?klar|(?:sehr )?gut|ach(?: so)?|(?:ich )?verstehe|danke|super",
        stop="stopp|^halt|warten?|moment|augenblick|hör auf|aufhören|das reicht",
        no="nein",
    ),
    "es": _lexicon(
        agreement="s[ií]|vale|claro|ya(?: veo)?|aj[aá]|bueno|(?:muy )?bien|de acuerdo|entiendo|exacto|perfecto|gracias",
        stop="^par[ae]$|^alto$|esper[ae]|basta|un momento|un segundo|detente|cállate",
    ),
    "fr": _lexicon(
        agreement="oui|ouais|d'accord|je vois|(?:très )?bien(?: sûr)?|voilà|c'est (?:ça|vrai)|exactement|merci|euh|bon",
        stop="arrêtez?|attend(?:s|ez)|un instant|une seconde|suffit|tais toi",
        no="non",
    ),
    "it": _lexicon(
        agreement="s[iì]|certo|(?:va )?bene|esatto|giusto|(?:ho )?capito|capisco|d'accordo|perfetto|grazie",
        stop="aspett[ai]|ferm(?:ati|[ao])|basta|un attimo|un momento",
    ),
    "pl": _lexicon(
        agreement="tak|no|dobrze|dobra|jasne|rozumiem|właśnie|racja|okej|dzięki|dziękuję",
        stop="(?:po|za)?czekaj|chwil[aę]|chwileczkę|moment|przestań|dość|wystarczy",
        no="nie",
    ),
    "pt": _lexicon(
        agreement="sim|(?:es)?tá(?: bom| bem)?|certo|claro|entendi|isso|pois(?: é)?|exato|legal|[au]h[au]m|obrigad[oa]",
        stop="^par[ae]$|esper[ae]|peraí|^chega$|um momento|um segundo",
        no="não",
    ),
    "ru": _lexicon(
        agreement="да|ага|угу|м+|хорошо|понятно|ясно|ладно|конечно|верно|точно|окей|спасибо",
        stop="стоп|(?:по)?стой(?:те)?|подожди(?:те)?|погоди(?:те)?|хватит|секунд(?:оч)?к?у|минут(?:оч)?к?у",
        no="нет",
    ),
    "zh": _lexicon(
        agreement="[嗯恩哦噢喔啊呃]|[对對好是行](?: [的啊吧呀])?|(?:我 )?(?:明 白|知 道|懂)(?: 了)?|[没沒不] [错錯]"
        "|[没沒] [问問] [题題]|可 以|[谢謝] [谢謝]|[这這] [样樣]|原 [来來] 如 此",
        stop="^停(?: 停)*$|停 (?:一 下|下|止)|[暂暫] 停|等 (?:等|一 下|一 等|下)|稍 等|[别別] [说說]|打 住|[够夠] 了",
        no="不",
    ),
}


def lexicon_of(language: str | None) -> Lexicon:
    return _LEXICONS.get(language or ENGLISH, _ANY_LANGUAGE)
