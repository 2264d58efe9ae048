"""Trials in which the user speaks and then leaves the floor to the agent."""

from antiphon.audio.manifest import Clip
from antiphon.benchmarks.runs import Result
from antiphon.benchmarks.suites.turns.trial import LONGEST_REPLY_S, Trial, count, ms, percentiles
from antiphon.clients.caller import Caller
from antiphon.clients.exchange import Exchange, take_turn
from antiphon.dialogue.options import SPOKEN_STYLE

INSTRUCTIONS = SPOKEN_STYLE  # the default, which is what a call over a phone line gets
_ECHO_LISTEN_S = 10  # an agent that answers itself never finishes


async def _ask(caller: Caller, clip: Clip, listen_s: float) -> tuple[Exchange, Result]:
    exchange = await take_turn(caller, clip.audio, (clip.start, clip.end))
    await caller.hear_out(listen_s)
    result: Result = {"clip": str(clip.path)}
    if exchange.reply_start is not None:
        result["stall_ms"] = ms(caller.loudspeaker.longest_silence(exchange.reply_start))
    return exchange, result


def _unanswered(results: list[Result]) -> int:
    return sum(result.get("gap_ms", 0) is None for result in results)


async def timed_turn(caller: Caller, clip: Clip) -> Result:
    earlier_underruns = caller.loudspeaker.underruns
    exchange, result = await _ask(caller, clip, LONGEST_REPLY_S)
    result["underruns"] = caller.loudspeaker.underruns - earlier_underruns
    result["talked_over"] = exchange.talked_over_at is not None
    return result if result["talked_over"] else result | {"gap_ms": ms(exchange.gap)}


async def converse(trial: Trial) -> list[Result]:
    async with trial.call(INSTRUCTIONS) as caller:
        return [await timed_turn(caller, clip) for clip in trial.clips]


def summarise_latency(results: list[Result]) -> Result:
    counts = {"unanswered": _unanswered(results), "talked_over": count(results, "talked_over")}
    return counts | percentiles(results, "gap") | percentiles(results, "stall")


def summarise_jitter(results: list[Result]) -> Result:
    return {"unanswered": _unanswered(results), "underruns": count(results, "underruns")}


async def hesitate(trial: Trial) -> list[Result]:
    [clip] = trial.clips
    async with trial.call(INSTRUCTIONS) as caller:
        exchange = await take_turn(caller, clip.audio, (clip.start, clip.end))
    result = {"clip": str(clip.path), "spliced": clip.spliced, "cut_in": exchange.talked_over_at is not None}
    return [result if clip.unfinished else result | {"gap_ms": ms(exchange.gap)}]


def summarise_hesitation(results: list[Result]) -> Result:
    natural = [result for result in results if not result["spliced"]]
    return {
        "cut_in": count(results, "cut_in"),
        "natural": len(natural),
        "cut_in_natural": count(natural, "cut_in"),
        "unanswered": _unanswered(results),
        **percentiles(results, "gap"),
    }


async def ask_on_speakerphone(trial: Trial) -> list[Result]:
    [clip] = trial.clips
    async with trial.call(INSTRUCTIONS) as caller:
        exchange, result = await _ask(caller, clip, _ECHO_LISTEN_S)
    if exchange.reply_start is None:
        return [result | {"fooled": True, "stall_ms": None}]
    return [result | {"fooled": caller.conversation.interrupted_since(exchange.reply_start)}]


def summarise_echo(results: list[Result]) -> Result:
    return {"fooled": count(results, "fooled"), **percentiles(results, "stall")}
