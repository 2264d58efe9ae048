"""The marks of one item."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.runs import Outcome
from antiphon.benchmarks.suites.realtalk.answers import bare, f1, read_intent, read_values, values
from antiphon.benchmarks.suites.realtalk.prompts import transcript
from antiphon.benchmarks.suites.realtalk.utterances import Trial

ALONE = (
    "How good is the reply as the assistant's next turn in the dialogue, from 1 (worst) to 5 (best)?\n\n"
    "A good reply deals with the user's last turn, gets its facts right, and is brief. 1 is beside the point or wrong,"
    " 3 is of some use but vague or wordy, and 5 is apt, right and short. The dialogue may be in Chinese."
)
AGAINST = (
    "How good is the reply beside the reference, from 1 (worst) to 5 (best)?\n\n"
    "The reference is the turn that really came next. 1 is beside the point or contradicts it, 2 falls short of it,"
    " 3 agrees with it, 4 agrees and is also clear and fits the dialogue, and 5 is better than it."
    " The dialogue may be in Chinese."
)
SAME = "Do the label and the answer name the same intent, Yes or No?\n\nThe wording may differ; the purpose may not."

# The names of the measures. Those of intents and slots are percentages.
ACCURACY, STAND_IN, SLOT_F1, JGA = "Intent accuracy", "Intent judged the same", "Slot F1", "Joint goal accuracy"
CHAT, WITHOUT, WITH = "Chat score", "Without a reference", "With a reference"
NO_INTENT, NO_VALUES, NO_REPLY = "Intent not readable", "Slot value not readable", "Chat unanswered"
NO_VERDICT = "Verdict missing, counted as 0"


@dataclass(frozen=True)
class Marked:
    outcome: Outcome
    trial: Trial
    marks: dict[str, list[float]] = field(default_factory=dict)  # one value, or one for each slot or verdict


async def mark(outcome: Outcome, judges: Sequence[Judge]) -> Marked:
    marked = Marked(outcome, Trial.model_validate(outcome.facts))
    if marked.trial.task == "chat":
        await _mark_chat(marked, judges)
    else:
        await _mark_intent(marked, judges)
        _mark_slots(marked)
    return marked


async def _mark_intent(marked: Marked, judges: Sequence[Judge]) -> None:
    utterance, marks = marked.trial.utterance, marked.marks
    given = read_intent(marked.outcome.result["text"], utterance.choices)
    right = given is not None and bare(given) == bare(utterance.intent)
    marks[ACCURACY], marks[NO_INTENT] = [100.0 * right], [100.0 * (given is None)]
    if right or given in utterance.choices:
        marks[STAND_IN] = marks[ACCURACY]
    elif given is not None:
        material = {"label": utterance.intent, "answer": given}
        verdicts = [(await judge.ask(SAME, material, ["Yes", "No"], calibrated=True)).value for judge in judges]
        marks[STAND_IN] = [fmean(100.0 * (verdict == "Yes") for verdict in verdicts)]
        marks[NO_VERDICT] = [100.0 * (verdict is None) for verdict in verdicts]


def _mark_slots(marked: Marked) -> None:
    utterance, replies = marked.trial.utterance, marked.outcome.result["slots"]
    pairs = [
        (read_values(replies[slot], slot, utterance.language), values(right, utterance.language))
        for slot, right in utterance.slots.items()
    ]
    if pairs:
        marked.marks[SLOT_F1] = [100 * f1(given or set(), right) for given, right in pairs]
        marked.marks[JGA] = [100.0 * all(given == right for given, right in pairs)]
        marked.marks[NO_VALUES] = [100.0 * (given is None) for given, _ in pairs]


async def _mark_chat(marked: Marked, judges: Sequence[Judge]) -> None:
    """The judge sees the whole history, however little of it the system was given."""
    utterance, marks, reply = marked.trial.utterance, marked.marks, marked.outcome.result["text"]
    dialogue = {"dialogue": transcript([*utterance.history, utterance.turn], utterance.language)}
    alone = (ALONE, dialogue)
    against = (AGAINST, dialogue | {"reference": utterance.following.text}) if utterance.following else alone
    marks[NO_REPLY], marks[NO_VERDICT] = [100.0 * (not reply)], []
    for name, (task, material) in {WITHOUT: alone, WITH: against}.items():
        marks[name] = [1.0]
        if reply:
            scores = [(await judge.ask(task, material | {"reply": reply}, range(1, 6))).score for judge in judges]
            marks[name] = [fmean(score or 0 for score in scores)]
            marks[NO_VERDICT] += [100.0 * (score is None) for score in scores]
    marks[CHAT] = [marks[WITHOUT][0] + marks[WITH][0]]
