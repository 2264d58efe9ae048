"""A run's items, what came of them, and the folder in which that is kept."""

from antiphon.benchmarks.runs.disk import append_line, write_text
from antiphon.benchmarks.runs.items import Dataset, Item, Result, file_name
from antiphon.benchmarks.runs.journal import Journal, read_run
from antiphon.benchmarks.runs.record import Call, Outcome, Plan, Run, System

__all__ = [
    "Call",
    "Dataset",
    "Item",
    "Journal",
    "Outcome",
    "Plan",
    "Result",
    "Run",
    "System",
    "append_line",
    "file_name",
    "read_run",
    "write_text",
]
