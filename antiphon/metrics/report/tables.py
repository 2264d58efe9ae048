"""A report's figures as titled tables of text, for the terminal and the page alike."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from antiphon.metrics.latency import PARTS
from antiphon.metrics.report import people
from antiphon.metrics.report.figures import Reply, Report, Spread

UNKNOWN = "-"
LABELS = {
    "ipu": "IPU",
    "pause": "Pause",
    "gap": "Gap",
    "overlap": "Overlap",
    "end_of_turn": "End of turn",
    "asr": "ASR",
    "llm_first_token": "First token",
    "first_clause": "First clause",
    "tts_first_audio": "TTS",
    "queueing": "Queueing",
    "transport": "Transport",
}
_SOURCES = {
    "call": "measured at the server",
    "client": "measured at the client",
    "audio": "measured from the audio",
    "rttm": "measured from annotations",
}


@dataclass(frozen=True)
class Table:
    head: Sequence[str]  # the first cell is the title
    rows: Sequence[Sequence[str]]
    note: str = ""


def number(value: float | None, digits: int = 1) -> str:
    return UNKNOWN if value is None else f"{value:.{digits}f}"


def milliseconds(seconds: float | None) -> str:
    return UNKNOWN if seconds is None else number(seconds * 1000, 0)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(max(0.0, seconds) * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def summary(report: Report) -> str:
    extent = f"{report.span:.1f} s from the first onset to the last end" if report.events else "no speech"
    return f"{extent}, {_SOURCES[report.source]}"


def tables(report: Report) -> list[Table]:
    every = [_turn_taking(report), _speakers(report), _interruptions(report), _waits(report), _quality(report)]
    return [table for table in every if table.rows or table.note]


def latency_table(report: Report) -> Table:
    def cells(reply: Reply) -> list[float]:
        return [reply.gap, *((reply.parts or {})[part] for part in PARTS), sum((reply.hidden or {}).values())]

    turns = [(clock(reply.at), cells(reply)) for reply in report.replies or () if reply.parts]
    if len(turns) > 1:
        turns.append(("Mean", [statistics.fmean(column) for column in zip(*(row for _, row in turns), strict=True)]))
    return Table(
        ["Latency, ms", "Gap", *(LABELS[part] for part in PARTS), "Hidden"],
        [[name, *map(milliseconds, row)] for name, row in turns],
        "Hidden: work done while the turn was still being decided, which adds nothing to the gap.",
    )


def _turn_taking(report: Report) -> Table:
    rows = [
        [
            *(LABELS[kind], str(share.count), number(share.seconds, 2)),
            *map(number, (share.per_minute, people.PER_MINUTE[kind], share.percent, people.PERCENT[kind])),
        ]
        for kind, share in report.turn_taking.items()
    ]
    head = ["Turn-taking", "Count", "Seconds", "Per minute", "(people)", "% of time", "(people)"]
    return Table(head, rows, "People: telephone conversations in Switchboard.")


def _speakers(report: Report) -> Table:
    head = ["Speaker", "Seconds", "Words", "Words/min", "Backchannels", "Their words/min"]
    rows = [
        [
            *(name, number(side.seconds, 2), number(side.words, 0), number(side.words_per_minute)),
            *(number(side.backchannels, 0), number(side.backchannel_words_per_minute)),
        ]
        for name, side in report.speakers.items()
    ]
    if all(side.words is None for side in report.speakers.values()):
        return Table(head[:2], [row[:2] for row in rows])
    rows.append(["(people)", UNKNOWN, UNKNOWN, number(people.WORDS_PER_MINUTE), UNKNOWN, UNKNOWN])
    return Table(head, rows, "Words are per minute of that side's speech, backchannel words per minute of the call.")


def _interruptions(report: Report) -> Table:
    head = ["Talking over the agent", "Count"]
    if (found := report.interruptions) is None:
        return Table(head, [])
    counts = {
        "Interruptions": found.interruptions,
        "False interruptions": found.false_interruptions,
        "Resumed replies": found.resumed,
        "Cut-ins by the agent": found.cut_ins,
    }
    return Table(head, [[name, str(count)] for name, count in counts.items()])


def _waits(report: Report) -> Table:
    waits: dict[str, Spread | None] = {
        "Reply gap": report.reply_gap,
        "Time to stop": report.interruptions.time_to_stop if report.interruptions else None,
    }
    rows = [[name, str(w.count), milliseconds(w.median), milliseconds(w.p95)] for name, w in waits.items() if w]
    return Table(["Waits, ms", "Count", "Median", "95th percentile"], rows)


def _quality(report: Report) -> Table:
    scores, skipped = (report.quality.scores, report.quality.skipped) if report.quality else ({}, {})
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(name)
    note = "\n".join(f"Skipped {', '.join(names)}: {reason}" for reason, names in by_reason.items())
    return Table(["Quality", "Score"], [[name, number(score, 2)] for name, score in scores.items()], note)
