"""The figures of one turn, as they are sent to those who follow a call live."""

from antiphon.metrics.latency import split
from antiphon.timeline import Contest, Entry, Stages


def turn_figures(entry: Entry) -> tuple[str, dict[str, object]] | None:
    """Their kind and their fields, if the entry has any."""
    if isinstance(entry, Stages):
        turn = split(entry)
        parts, hidden = ({name: _ms(s) for name, s in times.items()} for times in (turn.parts, turn.hidden))
        return "latency", {"item_id": turn.item, "gap_ms": _ms(turn.gap), "parts_ms": parts, "hidden_ms": hidden}
    if isinstance(entry, Contest):
        to_stop = None if entry.silent_at is None else _ms(entry.silent_at - entry.start)
        return "overlap", {"outcome": entry.outcome, "at_ms": _ms(entry.start), "time_to_stop_ms": to_stop}
    return None


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
