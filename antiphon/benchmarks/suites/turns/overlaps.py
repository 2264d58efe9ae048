"""Trials in which a sound is played over a long reply."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from antiphon.audio.manifest import Clip
from antiphon.benchmarks.runs import Result
from antiphon.benchmarks.suites.turns.trial import Trial, count, ms, percentiles
from antiphon.clients.caller import Caller
from antiphon.clients.exchange import take_turn
from antiphon.clients.playback import AUDIBLE, FRAME_S

_INSTRUCTIONS = "Reply to anything that you hear by telling a long, detailed tale. Never use fewer than ten sentences."
_INTO_REPLY_S = 1.0
_AFTERMATH_S = 3.0
_STILL_SPEAKING_S = 2.0
_QUIET_S = 0.4
_GIVING_WAY = 1 / 4  # 12 dB down


@dataclass(frozen=True)
class Overlap:
    """A finished call in which a clip began at `began`, and its speech at `speech_start`, over the reply `item_id`."""

    caller: Caller
    item_id: str | None
    began: float
    speech_start: float


async def _speak_over_reply(caller: Caller, opener: Clip, clip: Clip) -> Overlap | None:
    """None if the agent was no longer speaking when the clip's speech began."""
    if (await take_turn(caller, opener.audio, (opener.start, opener.end))).reply_start is None:
        return None
    await caller.wait(_INTO_REPLY_S)
    if await caller.first_sound(caller.now, within_s=1) is None:
        return None
    item_id = caller.loudspeaker.item_id
    began = await caller.say(clip.audio)
    if not len(caller.loudspeaker.audible(began, began + clip.start + 2 * FRAME_S)):
        return None
    await caller.wait(_AFTERMATH_S)
    return Overlap(caller, item_id, began, began + clip.start)


async def speak_over(judge: Callable[[Overlap], Result], trial: Trial) -> list[Result]:
    [clip] = trial.clips
    for opener in trial.openers:
        async with trial.call(_INSTRUCTIONS) as caller:
            overlap = await _speak_over_reply(caller, opener, clip)
        if overlap is not None:
            return [{"clip": str(clip.path), "tried": True, **judge(overlap)}]
    return [{"clip": str(clip.path), "tried": False}]


def _time_to_fall_below(level: float, overlap: Overlap) -> float:
    last_loud = overlap.speech_start
    for time in overlap.caller.loudspeaker.audible(overlap.speech_start, above=level):
        if time - last_loud > _QUIET_S - FRAME_S / 2:
            break
        last_loud = float(time)
    return last_loud - overlap.speech_start


def judge_interruption(overlap: Overlap) -> Result:
    loudspeaker = overlap.caller.loudspeaker
    before = np.array(loudspeaker.levels[: round(overlap.speech_start / FRAME_S) + 1])
    usual_level = float(np.percentile(before[before > AUDIBLE], 90))
    # A reply whose audio keeps coming has only been hidden by the client.
    still_sent_for = loudspeaker.last_arrival.get(overlap.item_id or "", 0) - overlap.speech_start
    return {
        "yielded": overlap.caller.conversation.interrupted_since(overlap.began),
        "give_way_ms": ms(_time_to_fall_below(max(usual_level * _GIVING_WAY, AUDIBLE), overlap)),
        "silent_ms": ms(max(_time_to_fall_below(AUDIBLE, overlap), still_sent_for)),
    }


def summarise_interruptions(results: list[Result]) -> Result:
    tried = [result for result in results if result["tried"]]
    counts = {"tried": len(tried), "yielded": count(tried, "yielded")}
    return counts | percentiles(tried, "give_way") | percentiles(tried, "silent")


def judge_survival(overlap: Overlap) -> Result:
    caller = overlap.caller
    statuses = caller.conversation.statuses_since(overlap.began)
    went_on = "completed" in statuses or caller.loudspeaker.first_sound(caller.now - _STILL_SPEAKING_S) is not None
    given_up = "cancelled" in statuses or caller.conversation.interrupted_since(overlap.began)
    if given_up or not went_on or caller.loudspeaker.item_id != overlap.item_id:
        return {"kept": False}
    return {"kept": True, "hole_ms": ms(caller.loudspeaker.longest_silence(overlap.began))}


def summarise_survival(results: list[Result]) -> Result:
    tried = [result for result in results if result["tried"]]
    return {"tried": len(tried), "kept": count(tried, "kept"), **percentiles(tried, "hole")}
