"""Times each reply from the sound alone, so that the figure means the same with any server and transport."""

from collections import deque

from antiphon.audio import Audio, Samples, decibels, join
from antiphon.audio.manifest import speech_span
from antiphon.clients.exchange import REPLY_TIMEOUT_S
from antiphon.clients.playback import AUDIBLE, FRAME_S
from antiphon.clients.terminal.sound_card import Block

SPEECH_DB = -50  # anything fainter is the room, or what is left of an echo


class Gaps:
    def __init__(self) -> None:
        self._since_reply: deque[Samples] = deque(maxlen=round(REPLY_TIMEOUT_S / FRAME_S))
        self._item_id: str | None = None

    def note(self, voice: Audio, block: Block) -> float | None:
        """The time since the user stopped, if a reply begins in this block and they had spoken since the last."""
        gap = None
        if block.item_id != self._item_id and block.played.samples.std() > AUDIBLE:
            self._item_id, gap = block.item_id, _closing_silence(Audio(join(self._since_reply), voice.rate))
            self._since_reply.clear()
        self._since_reply.append(voice.samples)
        return gap


def _closing_silence(audio: Audio) -> float | None:
    if audio.seconds < 2 * FRAME_S:
        return None
    start, end = speech_span(audio)
    speech = audio.samples[round(start * audio.rate) : round(end * audio.rate)]
    loudest = max(map(decibels, _frames(speech, audio.rate)), default=SPEECH_DB)
    return audio.seconds - end if loudest > SPEECH_DB and audio.seconds - end >= FRAME_S else None


def _frames(samples: Samples, rate: int) -> Samples:
    size = round(FRAME_S * rate)
    return samples[: len(samples) // size * size].reshape(-1, size)
