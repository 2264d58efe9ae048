"""What is kept of each call, whatever the suite: both voices, the reply gaps and the turn-taking."""

from collections.abc import Sequence
from pathlib import Path

from antiphon.audio import Audio
from antiphon.audio.files import make_folder, save_recording
from antiphon.audio.manifest import speech_span
from antiphon.benchmarks.calls.talk import Reply
from antiphon.benchmarks.runs import Call
from antiphon.clients.caller import Caller
from antiphon.clients.exchange import Exchange
from antiphon.clients.observed import observe
from antiphon.metrics.report import measure
from antiphon.metrics.sources import from_timeline

_FOLDER = "calls"


def keep(caller: Caller, replies: Sequence[Reply] | None, out: Path, stem: str) -> Call:
    """`replies` are those of a call for content. In any other call, each change to the agent's voice is a reply."""
    if replies is not None:
        caller.play_out()
    microphone, loudspeaker = caller.recording()
    make_folder(out / _FOLDER)
    path = save_recording(out / _FOLDER, stem, microphone, loudspeaker)
    turns = [_turn(microphone, began, ended) for began, ended in caller.said]
    report = measure(from_timeline(stem, observe(caller, turns), None))
    shares = report.turn_taking if all(speaker.seconds for speaker in report.speakers.values()) else {}
    timed = [(reply.gap_s, reply.audio.seconds) for reply in replies or () if reply.gap_s is not None]
    heard = [reply.gap for reply in report.replies or ()] if replies is None else [gap for gap, sound in timed if sound]
    return Call(
        recording=path.relative_to(out).as_posix(),
        lag_ms=round(caller.worst_lag_s * 1000),
        gaps_ms=[round(gap * 1000) for gap in heard],
        text_gaps_ms=[round(gap * 1000) for gap, sound in timed if not sound],
        answered=[not reply.unanswered for reply in replies or ()],
        per_minute={kind: share.per_minute or 0 for kind, share in shares.items()},
        percent={kind: share.percent or 0 for kind, share in shares.items()},
    )


def _turn(microphone: Audio, began: float, ended: float) -> Exchange:
    rate = microphone.rate
    start, end = speech_span(Audio(microphone.samples[round(began * rate) : round(ended * rate)], rate))
    return Exchange(began + start, began + end, None, None)
