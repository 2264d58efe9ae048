"""A dialogue as one piece of audio, for a judge or a person to hear."""

from antiphon.audio import Audio, join
from antiphon.audio.effects import at_level
from antiphon.audio.manifest import speech_span
from antiphon.benchmarks.suites.mtalk.dialogues import Dialogue

RATE = 24_000
PAUSE_S = 1.0
_LEVEL_DB, _MARGIN_S = -23.0, 0.2


def sound_of(dialogue: Dialogue) -> Audio:
    """With equal pauses and replies equally loud, so that neither a system's speed nor its volume gives it away."""
    pause, pieces = Audio.silence(PAUSE_S, RATE).samples, []
    for question, reply in dialogue.turns:
        if asked := question.audio():
            pieces += [asked.resampled(RATE).samples, pause]
        if (said := reply.audio()) and said.samples.any():
            start, end = speech_span(said := said.resampled(RATE))
            speech = said.samples[max(0, round((start - _MARGIN_S) * RATE)) : round((end + _MARGIN_S) * RATE)]
            pieces.append(at_level(speech, _LEVEL_DB))
        pieces.append(pause)
    return Audio(join(pieces).clip(-1, 1), RATE)
