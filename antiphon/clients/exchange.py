"""One user turn and its reply, timed by what could be heard."""

from dataclasses import dataclass

from antiphon.audio import Audio
from antiphon.clients.caller import Caller

REPLY_TIMEOUT_S = 10.0


@dataclass(frozen=True)
class Exchange:
    """Times are on the call's clock. The reply is the first sound after the user's speech."""

    speech_start: float
    speech_end: float
    talked_over_at: float | None
    reply_start: float | None

    @property
    def gap(self) -> float | None:
        return None if self.reply_start is None else self.reply_start - self.speech_end


async def take_turn(caller: Caller, audio: Audio, span: tuple[float, float]) -> Exchange:
    """Say a clip whose speech lies in `span`, and wait for the reply to begin."""
    began = await caller.say(audio)
    start, end = began + span[0], began + span[1]
    overlap = caller.loudspeaker.audible(start, end)
    reply_start = await caller.first_sound(end, REPLY_TIMEOUT_S)
    return Exchange(start, end, float(overlap[0]) if len(overlap) else None, reply_start)
