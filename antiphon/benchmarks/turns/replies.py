"""Trials in which the user speaks and then leaves the floor to the agent."""

from collections.abc import AsyncIterator

from antiphon.audio.manifest import Clip
from antiphon.benchmarks.turns.trial import LONGEST_REPLY_S, Result, Rig, count, ms, percentiles
from antiphon.clients.caller import Caller
from antiphon.clients.exchange import Exchange, take_turn

_INSTRUCTIONS = "You help people by voice. Keep every answer to a sentence or two."
_TURNS_PER_CALL = 5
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


async def converse(rig: Rig, clips: list[Clip]) -> AsyncIterator[Result]:
    for first in range(0, len(clips), _TURNS_PER_CALL):
        async with rig.call(_INSTRUCTIONS) as caller:
            for clip in clips[first : first + _TURNS_PER_CALL]:
                earlier_underruns = caller.loudspeaker.underruns
                exchange, result = await _ask(caller, clip, LONGEST_REPLY_S)
                result["underruns"] = caller.loudspeaker.underruns - earlier_underruns
                result["talked_over"] = exchange.talked_over_at is not None
                yield result if result["talked_over"] else result | {"gap_ms": ms(exchange.gap)}


def summarise_latency(results: list[Result]) -> Result:
    counts = {"unanswered": _unanswered(results), "talked_over": count(results, "talked_over")}
    return counts | percentiles(results, "gap") | percentiles(results, "stall")


def summarise_jitter(results: list[Result]) -> Result:
    return {"unanswered": _unanswered(results), "underruns": count(results, "underruns")}


async def hesitate(rig: Rig, clips: list[Clip]) -> AsyncIterator[Result]:
    for clip in clips:
        async with rig.call(_INSTRUCTIONS) as caller:
            exchange = await take_turn(caller, clip.audio, (clip.start, clip.end))
        result = {"clip": str(clip.path), "spliced": clip.spliced, "cut_in": exchange.talked_over_at is not None}
        yield result if clip.unfinished else result | {"gap_ms": ms(exchange.gap)}


def summarise_hesitation(results: list[Result]) -> Result:
    natural = [result for result in results if not result["spliced"]]
    return {
        "cut_in": count(results, "cut_in"),
        "natural": len(natural),
        "cut_in_natural": count(natural, "cut_in"),
        "unanswered": _unanswered(results),
        **percentiles(results, "gap"),
    }


async def ask_on_speakerphone(rig: Rig, clips: list[Clip]) -> AsyncIterator[Result]:
    for clip in clips:
        async with rig.call(_INSTRUCTIONS) as caller:
            exchange, result = await _ask(caller, clip, _ECHO_LISTEN_S)
        if exchange.reply_start is None:
            yield result | {"fooled": True, "stall_ms": None}
        else:
            yield result | {"fooled": caller.conversation.interrupted_since(exchange.reply_start)}


def summarise_echo(results: list[Result]) -> Result:
    return {"fooled": count(results, "fooled"), **percentiles(results, "stall")}
