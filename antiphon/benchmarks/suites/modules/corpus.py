"""Two-party calls, and the item that each utterance becomes."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from antiphon.benchmarks.runs import Item
from antiphon.dialogue.hearing.lexicons import lexicon_of
from antiphon.dialogue.hearing.phrases import plain
from antiphon.engines.llm import Role
from antiphon.metrics.report import measure
from antiphon.metrics.sources.recording import SIDES, Recording
from antiphon.metrics.turn_taking import Kind, Span
from antiphon.timeline import Said

_TAG = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")  # such as [noise] and <unk>
BACKCHANNEL_WORDS = 2


@dataclass(frozen=True)
class Segment:
    speaker: str
    text: str
    file: Path | None = None  # None in the starter set
    start: float = 0.0  # in its file
    end: float | None = None
    channel: int | None = None  # from 1; with None, all are mixed
    span: tuple[float, float] | None = None  # on the call's clock, if that is known


class Rhythm(BaseModel):
    """The turn-taking of a whole call."""

    seconds: float
    counts: dict[Kind, int]
    times: dict[Kind, float]
    words: int
    backchannel_words: int


class Facts(BaseModel):
    call: str
    text: str
    history: list[tuple[Role, str]]  # whoever speaks this utterance is the user
    voice: int  # the speaker's place in the call
    start: float
    end: float | None
    channel: int | None
    rhythm: Rhythm | None


def items(call: str, segments: Sequence[Segment], language: str) -> Iterator[Item]:
    worded = [replace(segment, text=" ".join(_TAG.sub(" ", segment.text).split())) for segment in segments]
    worded = [segment for segment in worded if any(map(str.isalnum, segment.text))]
    speakers = list(dict.fromkeys(segment.speaker for segment in worded))
    timed = [(segment.span, segment) for segment in worded if segment.span]
    timed.sort(key=lambda pair: (pair[0][0], -pair[0][1]))
    rhythm = _rhythm(timed, speakers, language) if timed else None
    kept = list(_outermost(timed)) if timed else worded
    for place, segment in enumerate(kept):
        turns = itertools.groupby(kept[:place], lambda earlier: earlier.speaker)
        facts = Facts(
            call=call,
            text=segment.text,
            history=[
                ("user" if speaker == segment.speaker else "assistant", " ".join(said.text for said in turn))
                for speaker, turn in turns
            ],
            voice=speakers.index(segment.speaker),
            start=segment.start,
            end=segment.end,
            channel=segment.channel,
            rhythm=rhythm,
        )
        yield Item(f"{call}-{place + 1}", "", {"audio": segment.file} if segment.file else {}, facts.model_dump())


def _outermost(timed: Sequence[tuple[tuple[float, float], Segment]]) -> Iterator[Segment]:
    reached = -math.inf
    for (_, end), segment in timed:
        if end > reached:
            reached = end
            yield segment


def _rhythm(timed: Sequence[tuple[tuple[float, float], Segment]], speakers: list[str], language: str) -> Rhythm:
    acknowledgement = lexicon_of(language).acknowledgement
    said = [Said(SIDES[speakers.index(segment.speaker)], "", *span, segment.text) for span, segment in timed]
    spans = [Span(turn.start, turn.end, turn.side) for turn in said]
    report = measure(Recording("", "rttm", max(span.end for span in spans), SIDES, spans))
    short = (turn for turn in said if turn.words <= BACKCHANNEL_WORDS)
    return Rhythm(
        seconds=report.span,
        counts={kind: share.count for kind, share in report.turn_taking.items()},
        times={kind: share.seconds for kind, share in report.turn_taking.items()},
        words=sum(turn.words for turn in said),
        backchannel_words=sum(turn.words for turn in short if not acknowledgement.sub("", plain(turn.text)).strip()),
    )
