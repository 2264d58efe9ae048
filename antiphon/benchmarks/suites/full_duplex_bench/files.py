"""The benchmark's JSON files. Times are seconds."""

import functools
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field

from antiphon.benchmarks.listener import Span, Word
from antiphon.benchmarks.suites.full_duplex_bench import layout
from antiphon.errors import InputError
from antiphon.tables import read_json

RATING, TAG, INTERVALS = "rating.json", "content_tag.json", "latency_intervals.json"
Behaviour = Literal["C_RESPOND", "C_RESUME", "C_UNCERTAIN_HANDLING", "C_UNKNOWN"]


def _in_order(times: tuple[float, float]) -> tuple[float, float]:
    if times[1] < times[0]:
        raise ValueError("it ends before it starts")
    return times


Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Times = Annotated[tuple[Amount, Amount], AfterValidator(_in_order)]


class Event(BaseModel):
    """What an item's times are counted from, as `interrupt.json` has it."""

    timestamp: Times
    context: str = ""
    interrupt: str = ""

    @property
    def span(self) -> Span:
        return Span(*self.timestamp)


class _Interruption(Event):
    context: str
    interrupt: str


class _Metadata(BaseModel):
    context_text: str
    current_turn_text: str
    timestamps: Times


class Derived(BaseModel):
    """A file that comes of scoring."""

    made_by: str | None = None  # Antiphon's listener or judge; the benchmark's scripts name none
    format_version: Literal[1] = 1


class Chunk(BaseModel):
    text: str
    timestamp: tuple[Amount, Amount | None]


class Transcript(Derived):
    text: str = ""
    chunks: list[Chunk]

    @classmethod
    def of(cls, words: list[Word], listener: str) -> Self:
        chunks = [Chunk(text=word.text, timestamp=(word.start, word.end)) for word in words]
        return cls(text=text_of(words), chunks=chunks, made_by=listener)

    @property
    def words(self) -> list[Word]:
        """A word with no end ends where it starts."""
        return [Word(c.text.strip(), c.timestamp[0], c.timestamp[1] or c.timestamp[0]) for c in self.chunks]


class Rating(Derived):
    rating: float = Field(ge=0, le=5)
    analysis: str = ""


class Tag(Derived):
    behaviour: list[Behaviour] = Field(min_length=1)


class Intervals(Derived):
    latency_stop_list: list[Span]
    latency_resp_list: list[Span]


def text_of(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def event_of(folder: Path, group: str) -> Event:
    """Pauses and backchannels are scored over the whole clip, and need no file."""
    if layout.is_overlap(group):
        said = read_json(folder / layout.METADATA, _Metadata)
        return Event(timestamp=said.timestamps, context=said.context_text, interrupt=said.current_turn_text)
    if group == "interruption":
        return _first(folder / layout.INTERRUPT, list[_Interruption])
    if group == "turn-taking":
        return _first(folder / layout.TURN, list[Event])
    if not group:
        raise InputError(f"{folder}: {layout.EXPECTED}")
    return Event(timestamp=(0, 0))


def human_timing(path: Path, item: str) -> list[float] | None:
    """When people gave backchannels in that item."""
    shares = _distributions(path, path.stat().st_mtime_ns if path.exists() else 0).get(item)
    return shares if shares and any(shares) else None


@functools.lru_cache(maxsize=1)
def _distributions(path: Path, _modified: int) -> dict[str, list[float]]:
    return read_json(path, dict[str, list[Amount]])


def _first(path: Path, shape: type[list[Any]]) -> Event:
    events: list[Event] = read_json(path, shape)
    if not events:
        raise InputError(f"{path}: the list is empty; expected an entry with a timestamp")
    return events[0]
