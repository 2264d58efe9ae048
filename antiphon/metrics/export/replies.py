"""A call's timeline as replies, each with what it answers, the system that made it, and its ratings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from antiphon.metrics import latency
from antiphon.metrics.ratings import Rating
from antiphon.printable import printable
from antiphon.timeline import Ended, Entry, Opening, Said, Stages, Switch, Typed

MARGIN_S = 0.3  # around a clip, since the times of words are estimates
SLACK_S = 0.05  # between two entries' ideas of when a turn ended
STAGES = ("asr", "turn", "llm", "tts", "e2e")


@dataclass(frozen=True)
class Reply:
    call: str
    call_started: str
    number: int  # in its call, from 1
    start: float  # of its clip, which begins with the turn that it answers
    end: float
    language: str | None
    user_text: str
    agent_text: str
    gap: float | None
    outcome: str
    engines: dict[str, str]
    scores: dict[str, int]  # by question
    audio: str | None = None

    @property
    def system(self) -> str:
        stages = [*STAGES, *sorted(self.engines.keys() - STAGES)]
        return ", ".join(f"{stage}={self.engines[stage]}" for stage in stages if stage in self.engines) or "unknown"


@dataclass
class _Response:
    words: list[Said] = field(default_factory=list)
    stages: Stages | None = None
    ended: Ended | None = None
    scores: dict[str, int] = field(default_factory=dict)

    @property
    def is_reply(self) -> bool:
        """Not a tool call, or one that was dropped before a sound: the next reply answers their turn."""
        return bool(self.words or self.stages or self.scores or (self.ended and self.ended.outcome == "failed"))

    @property
    def began(self) -> float:
        """No entry marks it: it is when the turn was both decided and transcribed, or else the first trace."""
        if self.stages:
            return min(max(self.stages.decided, self.stages.transcript), self.stages.audible)
        return min(self._traces)

    @property
    def over(self) -> float:
        return max(self._traces)

    @property
    def _traces(self) -> list[float]:
        times = [time for word in self.words for time in (word.start, word.end)]
        return times + ([self.stages.audible] if self.stages else []) + ([self.ended.at] if self.ended else [])


def replies_in(entries: Sequence[Entry], ratings: Sequence[Rating]) -> list[Reply]:
    opening = next(entry for entry in entries if isinstance(entry, Opening))
    switches = sorted((entry for entry in entries if isinstance(entry, Switch)), key=lambda switch: switch.at)
    waiting = [entry for entry in entries if isinstance(entry, Said) and entry.side == "user" and not entry.backchannel]
    waiting += [Said("user", e.item, e.at, e.at, e.text) for e in entries if isinstance(e, Typed)]
    replies: list[Reply] = []
    for response in _responses(entries, ratings):
        began = response.began
        heard_until = response.stages.speech_end + SLACK_S if response.stages else began
        due = [turn for turn in waiting if _answerable_from(turn) <= heard_until]
        waiting = [turn for turn in waiting if _answerable_from(turn) > heard_until]
        replaced = {turn.replaces for turn in due}
        turns = sorted((turn for turn in due if turn.item not in replaced), key=lambda turn: turn.start)
        replies.append(
            Reply(
                opening.call,
                opening.started,
                len(replies) + 1,
                max(0.0, min([began, *(turn.start for turn in turns)]) - MARGIN_S),
                response.over + MARGIN_S,
                turns[-1].language if turns else None,
                " ".join(turn.text.strip() for turn in turns),
                "".join(word.text for word in response.words).strip(),
                latency.split(response.stages).gap if response.stages else None,
                response.ended.outcome if response.ended else "unfinished",
                next((switch.engines for switch in reversed(switches) if switch.at <= began), opening.engines),
                response.scores,
            )
        )
    return replies


def _answerable_from(turn: Said) -> float:
    """A turn that went on after a reply cut in starts before that reply, but is answered by the next."""
    return turn.end if turn.replaces else turn.start


def _responses(entries: Sequence[Entry], ratings: Sequence[Rating]) -> list[_Response]:
    responses: defaultdict[str, _Response] = defaultdict(_Response)
    for entry in entries:
        match entry:
            case Said(side="agent", backchannel=False):
                responses[entry.item].words.append(entry)
            case Stages():
                responses[entry.item].stages = entry
            case Ended():
                responses[entry.item].ended = entry
    for rating in ratings:
        if rating.item in responses:
            responses[rating.item].scores[printable(rating.question)] = rating.score
    return sorted((response for response in responses.values() if response.is_reply), key=lambda one: one.began)
