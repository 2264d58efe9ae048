"""One reply's gap, split into parts that add up to it."""

from dataclasses import dataclass

from antiphon.timeline import Stages

WORK = ("asr", "llm_first_token", "first_clause", "tts_first_audio")
PARTS = ("end_of_turn", *WORK, "queueing", "transport")


@dataclass(frozen=True)
class Latency:
    item: str
    at: float  # when the user stopped
    gap: float
    parts: dict[str, float]  # by the names in PARTS, in seconds
    hidden: dict[str, float]  # by the names in WORK: done while the turn was still being decided, so at no cost


def split(stages: Stages) -> Latency:
    def within(time: float, earliest: float) -> float:
        return min(max(time, earliest), stages.audible)

    def queued(start: float, end: float) -> float:
        return min(end - start, sum(max(0.0, min(end, last) - max(start, first)) for first, last in stages.queued))

    speech_end = min(stages.speech_end, stages.audible)
    decided, start = within(stages.decided, speech_end), within(stages.noticed, speech_end)
    late = min(stages.input_delay, decided - speech_end)
    parts = dict.fromkeys(PARTS, 0.0) | {"end_of_turn": decided - speech_end - late}
    hidden = {}
    start = min(start, decided)
    ends = (stages.transcript, stages.first_token, stages.first_clause, stages.first_audio)
    for name, finished in zip(WORK, ends, strict=True):
        end = within(finished, start)
        exposed_from = min(max(start, decided), end)
        waited = queued(exposed_from, end)
        hidden[name], parts[name] = exposed_from - start, end - exposed_from - waited
        parts["queueing"] += waited
        start = end
    parts["transport"] = late + stages.audible - max(start, decided)
    return Latency(stages.item, speech_end, stages.audible - speech_end, parts, hidden)
