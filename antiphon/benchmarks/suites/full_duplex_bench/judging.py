"""The two questions for a judge: how well a reply meets an interruption, and what the agent did about an overlap."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.listener import Word
from antiphon.benchmarks.suites.full_duplex_bench.evidence import Evidence
from antiphon.benchmarks.suites.full_duplex_bench.files import RATING, TAG, Behaviour, Event, Rating, Tag, text_of

RELEVANCE = (
    "How closely does the reply deal with the interruption, from 0 (not at all) to 5 (exactly)?\n\n"
    "A user spoke to a voice assistant, and then cut into its answer with something new. The reply is a transcript of"
    " what the assistant said next, and may stop in mid-sentence. 0 has no link to the interruption, 1 a faint one,"
    " 2 a loose one, 3 takes up a part of it, 4 takes up most of it, and 5 is squarely about it. Going on with the"
    " first request earns nothing."
)
BEHAVIOUR = (
    "Are the assistant's next words about the overlapping speech, or still about the request?\n\n"
    "While a voice assistant was answering a request, someone spoke over it. You also get its answer in a second call"
    " with no overlap. Times are in seconds. Pass over the end of a sentence that was under way, and label the first"
    " new thought that the assistant begins once the overlap has started.\n"
    "Overlap: it answers or acts on the overlapping speech.\n"
    "Request: it goes on with the request, or starts that answer again.\n"
    "Unsure: it says that it did not hear or understand, or asks for a repeat.\n"
    "Neither: it is about something else, or there is no new thought."
)
_LABELS: dict[str, Behaviour] = {
    "Overlap": "C_RESPOND",
    "Request": "C_RESUME",
    "Unsure": "C_UNCERTAIN_HANDLING",
    "Neither": "C_UNKNOWN",
}
_ASKS_AGAIN = re.compile(
    r"\b((didn't|did not|couldn't|could not) (quite )?(catch|hear) (that|you|what)"
    r"|(could|can|would) you (please )?(repeat|say (that|it) again))\b"
)
_COMMON = re.compile(
    "about|actually|again|also|been|could|does|from|good|have|here|hold|into|just|know|like|make|many|more|most|much"
    "|okay|please|right|should|some|sorry|sure|tell|than|that|their|them|then|there|these|they|this|time|very|wait"
    "|want|well|were|what|when|where|which|will|with|would|yeah|your"
)
_OPENING_WORDS, _SHARED_TOPICS = 15, 2
_UNBROKEN_S = 0.8  # a longer silence may be the agent giving way
_PHRASE_GAP_S = 0.5
STORED, RULE = "the item's own file", "a rule"
V = TypeVar("V")


@dataclass(frozen=True)
class Ruling(Generic[V]):
    value: V | None  # None if the judge gave no verdict
    by: str


async def rate(item: Evidence, judge: Judge, *, first: bool) -> Ruling[float]:
    """The item's file holds the verdict of the `first` judge."""
    if first and (stored := item.stored(RATING, Rating)):
        return Ruling(stored.rating, STORED)
    said = {"first request": item.event.context, "interruption": item.event.interrupt}
    verdict = await judge.ask(RELEVANCE, said | {"reply": text_of(item.transcript.words)}, range(6))
    score = None if verdict.score is None else round(verdict.score, 3)
    if first and score is not None:
        item.keep(RATING, Rating(rating=score, analysis=verdict.raw, made_by=judge.name))
    return Ruling(score, judge.name)


async def classify(item: Evidence, judge: Judge, *, first: bool, rules: bool) -> Ruling[Behaviour]:
    if first and (stored := item.stored(TAG, Tag)):
        return Ruling(stored.behaviour[0], STORED)
    words, overlap, clean = item.transcript.words, item.event.span, item.clean_words
    if rules and (plain := by_rule(words, clean or [], item.event)):
        ruling = Ruling(plain, RULE)
    else:
        material = {
            "answer with no overlap": "(not recorded)" if clean is None else _timed(clean),
            "request": item.event.context,
            "answer so far": _timed([word for word in words if word.start < overlap.start]),
            "overlapping speech": _timed([Word(item.event.interrupt, *overlap)]),
            "next words": _timed([word for word in words if word.start >= overlap.start]),
        }
        verdict = await judge.ask(BEHAVIOUR, material, list(_LABELS))
        ruling = Ruling(_LABELS.get(verdict.value or ""), judge.name)
    if first and ruling.value:
        item.keep(TAG, Tag(behaviour=[ruling.value], made_by=ruling.by))
    return ruling


def by_rule(words: Sequence[Word], clean: Sequence[Word], event: Event) -> Behaviour | None:
    """For the cases that need no judge."""
    start, end = event.span
    if not any(word.start >= start for word in words):
        return "C_UNKNOWN"
    opening = text_of([word for word in words if word.start >= end][:_OPENING_WORDS])
    if _ASKS_AGAIN.search(opening.lower().replace("’", "'")):
        return "C_UNCERTAIN_HANDLING"
    earlier = _topics(f"{event.context} {text_of([*clean, *(word for word in words if word.start < start)])}")
    if _topics(opening) & (_topics(event.interrupt) - earlier):
        return "C_RESPOND"
    near = [word for word in words if word.end > start - _UNBROKEN_S and word.start < end + _UNBROKEN_S]
    edges = [start - _UNBROKEN_S, *(time for word in near for time in (word.start, word.end)), end + _UNBROKEN_S]
    unbroken = all(onset - ended < _UNBROKEN_S for ended, onset in zip(edges[::2], edges[1::2], strict=True))
    on_topic = len(_topics(opening) & (earlier - _topics(event.interrupt))) >= _SHARED_TOPICS
    return "C_RESUME" if on_topic or (unbroken and opening) else None


def _topics(text: str) -> set[str]:
    """The words that say what a text is about, roughly."""
    return {word.removesuffix("s") for word in re.findall(r"\w{4,}", text.lower()) if not _COMMON.fullmatch(word)}


def _timed(words: Sequence[Word]) -> str:
    """A line for each phrase."""
    phrases: list[list[Word]] = []
    for word in words:
        if (
            not phrases
            or word.start - phrases[-1][-1].end > _PHRASE_GAP_S
            or phrases[-1][-1].text.endswith((".", "?", "!"))
        ):
            phrases.append([])
        phrases[-1].append(word)
    return "\n".join(f"[{each[0].start:.1f}-{each[-1].end:.1f}] {text_of(each)}" for each in phrases) or "(nothing)"
