"""What is known of one conversation, whatever it was read from."""

from dataclasses import dataclass
from typing import Literal, get_args

from antiphon.metrics.sources.tracks import Tracks
from antiphon.metrics.turn_taking import Span
from antiphon.timeline import Contest, Said, Side, Stages

SIDES: tuple[Side, ...] = get_args(Side)

Source = Literal["call", "client", "audio", "rttm"]


@dataclass(frozen=True)
class Recording:
    """None stands for what the source cannot tell."""

    name: str
    source: Source
    seconds: float
    speakers: tuple[str, ...]
    spans: list[Span]
    tracks: Tracks | None = None
    turns: list[Said] | None = None  # whole turns, replies and backchannels, by their start
    contests: list[Contest] | None = None
    stages: list[Stages] | None = None
    notes: tuple[str, ...] = ()
