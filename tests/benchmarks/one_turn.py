"""Scripted judges and finished turns, for the suites of one turn."""

import json

from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.judges.answers import Answers
from antiphon.benchmarks.judges.question import Answer
from antiphon.benchmarks.one_turn import Answered, Turn


class _Model:
    hears, room = False, 6000

    def __init__(self, name, decide):
        self.name, self.identity, self._decide = name, name, decide

    async def answer(self, question):
        return Answer(self._decide(question), "")


def judge(folder, decide, name="judge"):
    """`decide` maps a question to a label, or to None for an unparsable verdict."""
    return Judge(_Model(name, decide), Answers(folder))


def said(condition, text_id, reply, heard="", text="Is it raining?", **facts):
    turn = Turn(str(text_id), condition, text, **facts)
    return Answered(turn.item().id, turn, reply, heard, [])


def values(scores, title):
    [table] = [table for table in scores.tables if table.title == title]
    return {figure.name: (figure.estimate.value, figure.estimate.n) for figure in table.figures}


def manifest(folder, *rows):
    (folder / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder
