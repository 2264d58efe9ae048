"""Finds the replies in a line that carries sound all the time, as WebRTC and the telephone do."""

from antiphon.audio import Audio, decibels
from antiphon.clients.connection import AgentAudio

SOUND_DB = -60  # well below what counts as audible, and above a codec's idle noise
HANGOVER_S = 0.4


class Gate:
    def __init__(self) -> None:
        self.item_id: str | None = None  # of the latest reply, where the server names them
        self._replies = 0
        self._quiet_s = HANGOVER_S

    def let_through(self, audio: Audio) -> AgentAudio | None:
        if audio.seconds and decibels(audio.samples) > SOUND_DB:
            self._replies += self._quiet_s >= HANGOVER_S
            self._quiet_s = 0.0
        else:
            self._quiet_s += audio.seconds
        return AgentAudio(self.item_id or f"reply {self._replies}", audio) if self._quiet_s < HANGOVER_S else None
