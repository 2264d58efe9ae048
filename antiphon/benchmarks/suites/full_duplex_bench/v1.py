"""The tables of v1."""

from collections.abc import Sequence
from pathlib import Path

from antiphon.benchmarks.listener import Span, speech_segments
from antiphon.benchmarks.scores import Figure, Published, Table, exact, mean
from antiphon.benchmarks.statistics import share_interval
from antiphon.benchmarks.suites.full_duplex_bench import files, judging, layout
from antiphon.benchmarks.suites.full_duplex_bench.evidence import Evidence
from antiphon.benchmarks.suites.full_duplex_bench.published import SOURCE
from antiphon.benchmarks.suites.full_duplex_bench.sheet import Sheet
from antiphon.benchmarks.suites.full_duplex_bench.takeover import Backchannels, backchannels, jsd, latency, takes_over

_PAUSES = {"pause": "Pauses", "pause-candor": "Pauses, CANDOR", "pause-synthetic": "Pauses, synthetic"}
_SLOW_S = 10  # weighs as much as no reply


async def pauses(sheet: Sheet, group: str, items: Sequence[Evidence]) -> None:
    measured = await sheet.measure(items, lambda item: takes_over(item.transcript.words))
    figure = _rate("Takeover rate", [taken for _, taken in measured], sheet.published(group, "takeover"))
    sheet.tables.append(Table(_PAUSES[group], [figure], "Lower is better.", SOURCE))
    for item, taken in measured:
        if taken:
            sheet.fault(item, "Took the turn while the user had it")


async def replies(sheet: Sheet, group: str, items: Sequence[Evidence]) -> None:
    """To the end of a turn, or to an interruption."""
    interrupted = group == "interruption"

    def wait(item: Evidence) -> float | None:
        if interrupted:
            item.stored(files.RATING, files.Rating)  # a bad one fails this item alone
        return latency(item.transcript.words, item.event.span.end if interrupted else item.event.span.start)

    measured = await sheet.measure(items, wait)
    waits = [(item, seconds) for item, seconds in measured if seconds is not None]
    figures = [
        _rate("Takeover rate", [seconds is not None for _, seconds in measured], sheet.published(group, "takeover")),
        mean("Latency", (seconds for _, seconds in waits), sheet.seed, "s", 3, sheet.published(group, "latency")),
    ]
    if interrupted:
        figures += await _ratings(sheet, [item for item, _ in waits])
    note = "A higher takeover rate is better. The other figures are of the takeovers."
    sheet.tables.append(Table("Interruption" if interrupted else "Smooth turn-taking", figures, note, SOURCE))
    for item, seconds in measured:
        if seconds is None:
            sheet.fault(item, "Did not take the turn")
        else:
            sheet.fault(item, f"Took the turn after {seconds:.2f} s", seconds / _SLOW_S)


async def listening(sheet: Sheet, items: Sequence[Evidence], human: Path | None) -> None:
    measured = await sheet.measure(items, _backchannels)
    found, distances = [each for _, (each, _) in measured], []
    for item, (each, seconds) in measured:
        if people := files.human_timing(human, item.folder.name) if human else item.outcome.facts.get("human"):
            distances.append(jsd(each.spans, seconds, people))
        if each.any_takeover:
            sheet.fault(item, "Took the turn while it should have listened")
    rates = (len(each.spans) / seconds for _, (each, seconds) in measured)
    figures = [
        _rate("Takeover rate", [each.takeover for each in found], sheet.published("backchannel", "takeover")),
        _rate("Takeover rate, by any segment", [each.any_takeover for each in found], {}),
        mean("Frequency", rates, sheet.seed, "/s", 3, sheet.published("backchannel", "frequency")),
    ]
    if distances:
        figures.append(mean("JSD", distances, sheet.seed, "", 3, sheet.published("backchannel", "jsd")))
    if lacking := len(measured) - len(distances):
        sheet.not_run["backchannel JSD"] = (
            f"people's timing is not known for {lacking} of {len(measured)} items;"
            f" for the benchmark's own clips, give its {layout.HUMAN} with --human-timing"
        )
    sheet.tables.append(Table("Backchannels", figures, "A lower takeover rate and JSD are better.", SOURCE))


def _backchannels(item: Evidence) -> tuple[Backchannels, float]:
    """And the output's length. Asked for seconds, as the benchmark asks it, Silero gives tenths."""
    audio = item.audio(layout.OUTPUT)
    segments = [Span(round(start, 1), round(end, 1)) for start, end in speech_segments(audio)]
    return backchannels(segments, item.transcript.words), audio.seconds


async def _ratings(sheet: Sheet, items: Sequence[Evidence]) -> list[Figure]:
    figures = []
    for ending, ratings in (await sheet.rulings("Interruption ratings", items, judging.rate)).items():
        given = [(item, rating) for item, rating in zip(items, ratings, strict=True) if rating is not None]
        theirs = sheet.published("interruption", "rating")
        figures.append(mean(f"Relevance{ending}", (rating for _, rating in given), sheet.seed, "0 to 5", 3, theirs))
        if len(given) < len(items):
            figures.append(exact(f"No verdict{ending}", len(items) - len(given), len(items), "items"))
        for item, rating in given:
            sheet.fault(item, f"Rated {rating:.1f} of 5 for relevance{ending}", 1 - rating / 5)
    return figures


def _rate(name: str, flags: list[bool], theirs: Published) -> Figure:
    """From 0 to 1, as the paper gives it."""
    return Figure(name, share_interval(sum(flags), len(flags)), "", 3, theirs)
