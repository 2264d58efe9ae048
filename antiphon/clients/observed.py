"""A call's timeline as the caller heard it: voices and words, with nothing of the server's inner workings."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from antiphon.clients.caller import Caller
from antiphon.clients.connection import RATE
from antiphon.clients.exchange import Exchange
from antiphon.clients.playback import FRAME, FRAME_S
from antiphon.timeline import Entry, Said, Side, Tick, Voice

_PAUSE = 0.02  # of a turn's loudest frame


def observe(caller: Caller, exchanges: Sequence[Exchange]) -> list[Entry]:
    levels = caller.recording()[0].at(RATE).reshape(-1, FRAME).std(axis=1)
    entries: list[Entry] = [*_voice("agent", caller.loudspeaker.audible(-FRAME_S)), *_words(caller, exchanges)]
    for exchange in exchanges:
        first, stop = round(exchange.speech_start / FRAME_S), round(exchange.speech_end / FRAME_S)
        turn = levels[first:stop]
        voiced = turn > _PAUSE * turn.max(initial=0)
        voiced[:1] = voiced[-1:] = turn.any()  # the turn's own limits were found with more care
        entries += _voice("user", (first + np.flatnonzero(voiced)) * np.float64(FRAME_S))
    return [*entries, Tick(caller.now, last=True)]


def _voice(side: Side, frame_starts: NDArray[np.float64]) -> Iterator[Voice]:
    for run in np.split(frame_starts, np.flatnonzero(np.diff(frame_starts) > 1.5 * FRAME_S) + 1):
        if len(run):
            yield Voice(side, True, float(run[0]))
            yield Voice(side, False, float(run[-1]) + FRAME_S)


def _words(caller: Caller, exchanges: Sequence[Exchange]) -> Iterator[Said]:
    for item, utterance in caller.conversation.utterances.items():
        if utterance.speaker == "agent" and item in caller.loudspeaker.heard:
            yield Said("agent", item, *caller.loudspeaker.heard[item], utterance.text)
        elif utterance.speaker == "user" and (
            begun := [e for e in exchanges if e.speech_start <= utterance.first_seen]
        ):
            # A server may split one clip into several items.
            yield Said("user", f"clip {len(begun)}", begun[-1].speech_start, begun[-1].speech_end, f" {utterance.text}")
