"""The table of replies, in the AudioFolder layout of Hugging Face's `datasets`, with its card."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from antiphon.metrics.export.replies import STAGES, Reply

SPLIT = "train"

Row = dict[str, str | float | None]

_TYPES = {
    "file_name": "string",
    "call": "string",
    "call_started": "string",
    "reply": "int32",
    "start_s": "float64",
    "end_s": "float64",
    "language": "string",
    "user_text": "string",
    "agent_text": "string",
    "reply_gap_ms": "int32",
    "outcome": "string",
    "system": "string",
} | dict.fromkeys(STAGES, "string")


def table(replies: Sequence[Reply]) -> tuple[dict[str, str], list[Row]]:
    """The type of each column, and the rows."""
    questions = sorted({question for reply in replies for question in reply.scores})
    columns = _TYPES | {f"rating_{question}": "int32" for question in questions}
    return columns, [dict(zip(columns, _cells(reply, questions), strict=True)) for reply in replies]


def _cells(reply: Reply, questions: Sequence[str]) -> list[str | float | None]:
    """The reply's item id stays out: with it and the call's name, a reader could rate the reply anew."""
    return [
        reply.audio,
        reply.call,
        reply.call_started,
        reply.number,
        round(reply.start, 3),
        round(reply.end, 3),
        reply.language,
        reply.user_text,
        reply.agent_text,
        None if reply.gap is None else round(reply.gap * 1000),
        reply.outcome,
        reply.system,
        *map(reply.engines.get, STAGES),
        *map(reply.scores.get, questions),
    ]


def seen_from_root(row: Row) -> Row:
    return row | {"file_name": row["file_name"] and f"{SPLIT}/{row['file_name']}"}


def write(folder: Path, columns: Mapping[str, str], rows: Sequence[Row], summary: str) -> None:
    with (folder / SPLIT / "metadata.jsonl").open("w", encoding="utf-8", errors="replace") as file:
        # `datasets` fails on a row without a file.
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows if row["file_name"])
    (folder / "README.md").write_text(_card(columns, summary), encoding="utf-8", errors="replace")


def _card(columns: Mapping[str, str], summary: str) -> str:
    from huggingface_hub import DatasetCardData  # slow to import, and no other command has a use for it

    # Left to itself, `datasets` guesses the types from the first rows, where a column may well be empty.
    features = [
        {"name": "audio", "dtype": "audio"} if name == "file_name" else {"name": name, "dtype": dtype}
        for name, dtype in columns.items()
    ]
    header = DatasetCardData(
        pretty_name="Rated replies from spoken dialogues",
        tags=["audio", "spoken-dialogue", "antiphon"],
        configs=[
            {"config_name": "default", "data_files": [{"split": SPLIT, "path": f"{SPLIT}/**"}], "features": features}
        ],
    )
    body = (files(__package__) / "card.md").read_text(encoding="utf-8")
    # Nothing in an indented block is read as Markdown or HTML.
    return f"---\n{header.to_yaml()}\n---\n\n{body}\n{textwrap.indent(summary, '    ')}\n"
