"""What is scored of each system by itself: its replies against their baseline, and how they hold up over the turns."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from antiphon.benchmarks.grouping import gathered
from antiphon.benchmarks.judges import Judge
from antiphon.benchmarks.scores import Example, Figure, Scores, Table, exact, mean, share
from antiphon.benchmarks.suites.mtalk import published
from antiphon.benchmarks.suites.mtalk.content import RUN, effective_shares
from antiphon.benchmarks.suites.mtalk.dialogues import PLAIN, Dialogue
from antiphon.benchmarks.suites.mtalk.judging import BASELINE, Panel, transcript
from antiphon.benchmarks.together import together

Value = TypeVar("Value")
Label = Callable[[Dialogue, str], str]


async def score_alone(dialogues: Sequence[Dialogue], judges: Sequence[Judge], seed: int) -> Scores:
    several = len({dialogue.system for dialogue in dialogues}) > 1

    def label(dialogue: Dialogue, what: str) -> str:
        return f"{what}: {dialogue.system}" if several else what

    plain = {(d.system, d.number): d for d in dialogues if d.tier == PLAIN}
    marked = [dialogue for dialogue in dialogues if dialogue.tier != PLAIN]
    pairs = [(plain[d.system, d.number], d) for d in marked if (d.system, d.number) in plain]
    tables: list[Table] = []
    worst = [_example(d, "A turn got no reply") for d in dialogues if any(reply.text == "" for reply in d.replies)]
    for panel in map(Panel, judges):
        scores = await together(panel.against_plain(*pair) for pair in pairs)
        scored = [(*pair, score) for pair, score in zip(pairs, scores, strict=True) if score is not None]
        if pairs:
            tables += _absolute(panel.name, [(d, score) for _, d, score in scored], len(pairs), label, seed)
        for base, dialogue, score in sorted(scored, key=lambda each: each[2])[: 10 // len(judges) + 1]:
            worst.append(_example(dialogue, f"{score:.1f} from {panel.name}, where plain is {BASELINE}", base))
        tables.append(await _inconsistency(panel, dialogues, label))
    not_run = {}
    if alone := len(marked) - len(pairs):
        not_run["absolute scores"] = f"{alone} of {len(marked)} dialogues have no {PLAIN} one of the same number"
    return Scores([*tables, _effective_content(dialogues, label, seed)], not_run=not_run, worst=worst)


def _absolute(
    judge: str, scored: Sequence[tuple[Dialogue, float]], asked: int, label: Label, seed: int
) -> Iterator[Table]:
    tiers = _gather([((d.tier, label(d, d.tier.capitalize())), score) for d, score in scored])
    figures = [mean(name, values, seed, "of 10", published=published.ABSOLUTE[tier]) for (tier, name), values in tiers]
    note = f"The same system's replies to the plain dialogue are {BASELINE}."
    source = f"people's scores in {published.SOURCE}"
    yield Table(f"Against the plain baseline, by {judge}", [*figures, _unjudged(len(scored), asked)], note, source)
    scenarios = _gather([(label(d, f"{d.tier.capitalize()}, {d.scenario}"), s) for d, s in scored if d.scenario])
    if figures := [mean(name, values, seed, "of 10") for name, values in scenarios]:
        yield Table(f"Against the plain baseline in each scenario, by {judge}", figures)


async def _inconsistency(panel: Panel, dialogues: Sequence[Dialogue], label: Label) -> Table:
    turns = [(d, turn) for d in dialogues for turn, reply in enumerate(d.replies, 1) if reply.text != ""]
    verdicts = await together(panel.inconsistent(*turn) for turn in turns)
    judged = [(label(d, f"Turn {n}"), said) for (d, n), said in zip(turns, verdicts, strict=True) if said is not None]
    figures = [share(name, flags) for name, flags in _gather(judged)]
    note = "Of the replies that came, those that contradict themselves or what either side said before."
    return Table(f"Inconsistent replies, by {panel.name}", [*figures, _unjudged(len(judged), len(turns))], note)


def _effective_content(dialogues: Sequence[Dialogue], label: Label, seed: int) -> Table:
    written = [d for d in dialogues if all(reply.text is not None for reply in d.replies)]
    shares = [
        (label(d, f"Turn {turn}"), 100 * part)
        for d in written
        for turn, part in enumerate(effective_shares([(q.text or "", r.text or "") for q, r in d.turns]), 1)
    ]
    figures = [mean(name, values, seed, "%", 1) for name, values in _gather(shares)]
    if unwritten := len(dialogues) - len(written):
        figures.append(exact("Dialogues with no transcript", unwritten, len(dialogues)))
    note = f"A reply's words that are no filler, and in no run of {RUN} that was said before. No reply counts as 0."
    return Table("Effective content", figures, note)


Key = TypeVar("Key", str, tuple[str, str])


def _gather(named: Sequence[tuple[Key, Value]]) -> list[tuple[Key, list[Value]]]:
    return sorted(gathered(named).items(), key=lambda group: group[0])


def _unjudged(judged: int, asked: int) -> Figure:
    return exact("With no verdict", asked - judged, asked)


def _example(dialogue: Dialogue, why: str, plain: Dialogue | None = None) -> Example:
    texts = {"Dialogue": transcript(dialogue)} | ({"Plain": transcript(plain)} if plain else {})
    return Example(f"{dialogue.id} by {dialogue.system}", why, texts, dialogue.recording)
