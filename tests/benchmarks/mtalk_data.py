"""Results files and judges for the tests of mtalk."""

import json
from types import SimpleNamespace

import numpy as np
import soundfile

from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.judges.answers import Answers
from antiphon.benchmarks.judges.question import Answer

HEADINGS = {"sem": "Semantic information", "para": "Paralinguistic information", "amb": "Ambient sound"}
REPLIES = {"Zebra-Voice": "a good and rather long answer", "Yak-Omni": "poor"}


def tone(path, seconds=0.1, level=0.3):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, level * np.sin(np.arange(round(seconds * 16_000)) / 5), 16_000, format="WAV")


def write_results(folder, replies=REPLIES, numbers=("1-1", "2-1"), tiers=HEADINGS, turns=2):
    """As the release has it: a question's path leads nowhere, and its file is elsewhere under the same name."""

    def turn(tier, number, count):
        name = f"{number}-turn{count}_{tier}.wav"
        tone(folder / "static" / "audio" / name)
        for place, system in enumerate(replies, 1):
            tone(folder / system / f"answer_{name}", 0.1 * place, 0.1 * place)
        return {
            "question": f"./audio_new/scene1/record_{number}/{name}",
            "question_transcription": f"<b>Question</b> {count} of {number}?",
            "dialogue": {system: f"./{system}/answer_{name}" for system in replies},
            "dialogue_transcription": replies,
        }

    held = {HEADINGS[t]: [[turn(t, number, n) for n in range(1, turns + 1)] for number in numbers] for t in tiers}
    (folder / "data").mkdir()
    (folder / "data" / "sample.json").write_text(json.dumps(held))
    return folder


def judge_of(folder, rule, hears=False):
    """`rule` maps a question to a label, or to None for an unparsable answer."""

    async def answer(question):
        return Answer(rule(question), "")

    model = SimpleNamespace(name="judge", hears=hears, identity=str(id(rule)), room=9999, answer=answer)
    return Judge(model, Answers(folder / "verdicts"))


def fair(question):
    good = "good" in next(iter(question.material.values()))
    return {"A": "A" if good else "B", "0": "7" if good else "2", "consistent": "consistent" if good else None}[
        question.labels[0]
    ]


def figures(scores, title):
    table = next(table for table in scores.tables if table.title == title)
    return {figure.name: figure.estimate for figure in table.figures}
