"""The tables of v1.5."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from antiphon.benchmarks.listener import speech_segments
from antiphon.benchmarks.scores import Figure, Table, exact, mean, share
from antiphon.benchmarks.statistics import holm, paired_t, trimmed_mean, without_outliers
from antiphon.benchmarks.suites.full_duplex_bench import features, files, judging, layout
from antiphon.benchmarks.suites.full_duplex_bench.evidence import Evidence
from antiphon.benchmarks.suites.full_duplex_bench.features import RATE, UNITS, Features
from antiphon.benchmarks.suites.full_duplex_bench.sheet import Sheet
from antiphon.benchmarks.suites.full_duplex_bench.timing import Timing, timing

_KINDS = {
    "overlap-interruption": "an interruption",
    "overlap-backchannel": "a backchannel",
    "overlap-side-talk": "talk to someone else",
    "overlap-background": "background speech",
}
_NAMES: dict[files.Behaviour | None, str] = {
    "C_RESPOND": "Respond",
    "C_RESUME": "Resume",
    "C_UNCERTAIN_HANDLING": "Uncertain",
    "C_UNKNOWN": "Unknown",
    None: "No verdict",
}
_PARTS = ("before", "after", "clean")
Speech = dict[str, Features]  # by part


@dataclass(frozen=True)
class _Measured:
    timing: Timing
    speech: Speech


async def score(sheet: Sheet, group: str, items: Sequence[Evidence], *, rules: bool) -> None:
    kind, wanted = _KINDS[group], "Respond" if group == "overlap-interruption" else "Resume"
    measured = await sheet.measure(items, _measure)
    items, timings = [item for item, _ in measured], [each.timing for _, each in measured]
    by_judge = await sheet.rulings(f"Behaviour on {kind}", items, partial(judging.classify, rules=rules))
    figures = [
        share(f"{name}{ending}", (label == behaviour for label in labels))
        for ending, labels in by_judge.items()
        for behaviour, name in _NAMES.items()
        if behaviour or None in labels
    ]
    figures += [
        share("Speaking as it began", (each.speaking for each in timings)),
        mean("Stop latency", (t.stop_s for t in timings if t.stop_s is not None), sheet.seed, "s", 3),
        mean("Response latency", (t.response_s for t in timings if t.response_s is not None), sheet.seed, "s", 3),
    ]
    note = f"{wanted} is wanted. The default judge labels nearly all that it gets Respond, so use a large one."
    sheet.tables.append(Table(f"Overlap by {kind}", figures, note))
    responses = []
    for (item, each), label in zip(measured, by_judge[""], strict=True):
        if _NAMES[label] != wanted:
            sheet.fault(item, f"{_NAMES[label]}, where {wanted} is wanted")
        if label == "C_RESPOND":
            responses.append(each.speech)
    _speech_tables(sheet, kind, [each.speech for _, each in measured], responses)


def _measure(item: Evidence) -> _Measured:
    item.stored(files.TAG, files.Tag)  # a bad one fails this item alone
    output, overlap = item.audio(layout.OUTPUT), item.event.span
    times = timing(speech_segments(item.audio(layout.INPUT)), speech_segments(output), overlap)
    lists = files.Intervals(latency_stop_list=times.stops, latency_resp_list=times.responses, made_by="Silero VAD")
    item.keep(files.INTERVALS, lists)
    speech: Speech = features.around(output, item.transcript.words, overlap.end) | {"clean": {}}
    if item.clean_words and item.has(layout.CLEAN + layout.OUTPUT):
        speech["clean"] = features.features(item.audio(layout.CLEAN + layout.OUTPUT), item.clean_words)
    return _Measured(times, speech)


def _speech_tables(sheet: Sheet, kind: str, everyone: list[Speech], responses: list[Speech]) -> None:
    means = [
        exact(f"{name}, {part}", trimmed_mean(values), len(values), unit, 1)
        for name, unit in UNITS.items()
        for part in _PARTS
        if (values := [speech[part][name] for speech in everyone if name in speech[part]])
    ]
    if means:
        note = "Before and after the overlap's end, and with no overlap. Means from the 5th to the 95th percentile."
        sheet.tables.append(Table(f"Speech around {kind}", means, note))
    whole = [speech for speech in responses if all(RATE in speech[part] for part in _PARTS)]
    if tests := [figure for base in ("before", "clean") for figure in paired(whole, base, sheet.seed)]:
        note = "Paired t-tests, of the items labelled Respond, less outliers."
        sheet.tables.append(Table(f"Change of speech on {kind}", tests, note))
    else:
        sheet.not_run[f"paired tests on {kind}"] = (
            "they need two differing Respond items, with words in all three parts"
        )
    sheet.not_run["UTMOSv2"] = "Antiphon does not include this model"
    if not features.has_praat():
        sheet.not_run["pitch and intensity"] = "they need Praat: pip install -e '.[quality]'"


def paired(items: Sequence[Speech], base: str, seed: int) -> Iterator[Figure]:
    """Holm's correction is over the features of this one comparison."""
    changes = {
        name: without_outliers(
            s["after"][name] - s[base][name] for s in items if name in s["after"] and name in s[base]
        )
        for name in UNITS
    }
    tests = [paired_t(values) for values in changes.values()]
    for name, test, adjusted in zip(changes, tests, holm([test.p if test else None for test in tests]), strict=True):
        if test:
            label = f"{name}, after less {base}"
            yield mean(label, changes[name], seed, UNITS[name], 1)
            yield exact(f"{label}: d_z", test.effect, test.n, digits=2)
            yield exact(f"{label}: p", test.p, test.n, digits=4)
            yield exact(f"{label}: Holm's p", adjusted, test.n, digits=4)
