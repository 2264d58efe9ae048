"""Takes the agent's own voice out of what the microphone hears."""

import numpy as np
from pywebrtc_audio import EchoCanceller

from antiphon.audio.hops import HOP, RATE
from antiphon.audio.samples import Audio, Samples, decibels

REACH = RATE * 7 // 10  # the longest way from playing a sample to hearing the last of it
WINDOW = RATE // 4  # of the microphone's signal, searched for in what was played
SEARCH_EVERY, RECHECK_EVERY = 2, 10  # hops
LEFT_TO_AEC = RATE * 6 // 100  # it finds a short lag by itself; the reference is held back by the rest
SAME_LAG, REVERBERATION = RATE // 125, RATE * 3 // 10
MATCH = 4.5  # how far the best lag stands out from the others, times the correlation there; strangers stay under 3
PLAYING_DB, AUDIBLE_DB = -45, -62
CLEAN_HOPS, CLEAN_LOSS_DB = 150, 40  # this long with the microphone this far below the playback: there is no echo


class EchoFilter:
    """WebRTC's AEC3, used only while an echo is known to be there.

    Until it has learnt the room, AEC3 also removes most of a voice that speaks over the playback. Callers with a
    headset or a canceller of their own would pay that for nothing, so their signal passes untouched.
    """

    def __init__(self) -> None:
        self._canceller: EchoCanceller | None = None
        self._lag = 0
        self._ahead = np.zeros(0, np.float32)
        self._played, self._heard = np.zeros(REACH + WINDOW, np.float32), np.zeros(WINDOW, np.float32)
        self._since_played = len(self._played)
        self._since_start = self._clean_hops = 0

    def play(self, audio: Audio, queued_s: float) -> None:
        """Audio on its way to the loudspeaker, where at most `queued_s` of earlier audio can still be waiting."""
        stale = max(0, len(self._ahead) - round(queued_s * RATE))
        self._ahead = np.concatenate([self._ahead[stale:], audio.at(RATE)])

    def process(self, heard: Samples) -> Samples:
        """One hop of the microphone's signal."""
        played = np.zeros(HOP, np.float32)
        played[: len(self._ahead)], self._ahead = self._ahead[:HOP], self._ahead[HOP:]
        if played.any() and self._since_played:
            self._since_start = 0
        self._since_played = 0 if played.any() else self._since_played + HOP
        if self._since_played >= len(self._played):
            return heard
        self._played = np.concatenate([self._played[HOP:], played])
        self._heard = np.concatenate([self._heard[HOP:], heard])
        self._since_start += HOP
        level = decibels(heard)
        # A client that stops and starts its playback comes back with another lag.
        settled = self._canceller and self._since_start > REACH
        if level > AUDIBLE_DB and self._since_start // HOP % (RECHECK_EVERY if settled else SEARCH_EVERY) == 0:
            self._follow(self._find_lag())
        self._watch_for_headset(level, decibels(played))
        if self._canceller is None:
            return heard
        cancelled = self._cancel(0, HOP)
        return cancelled if self._since_played < self._lag + REVERBERATION else heard

    def _cancel(self, newest: int, oldest: int) -> Samples:
        """The stretch between two ages, in samples."""
        assert self._canceller
        heard = self._heard[WINDOW - oldest : WINDOW - newest]
        end = len(self._played) - max(0, self._lag - LEFT_TO_AEC)
        return self._canceller.process(heard, self._played[end - oldest : end - newest])

    def _follow(self, lag: int | None) -> None:
        """A new AEC3 suppresses all that could be echo, where one that has learnt another lag lets it through."""
        if lag is not None and not (self._canceller and abs(lag - self._lag) <= SAME_LAG):
            self._canceller, self._lag, self._clean_hops = EchoCanceller(RATE), lag, 0
            self._cancel(HOP, WINDOW)  # it must have seen what is about to come back

    def _find_lag(self) -> int | None:
        size = 1 << len(self._played).bit_length()
        cross = np.fft.rfft(self._played, size) * np.fft.rfft(self._heard * _TAPER, size).conj()
        # Whitened, or any two voices of one pitch would match; and within the band that a phone line keeps.
        cross /= np.abs(cross) + 1e-9
        cross[: size * 200 // RATE] = cross[size * 3600 // RATE :] = 0
        likeness = np.abs(np.fft.irfft(cross)[: REACH + 1])
        best = int(likeness.argmax())
        prominence = likeness[best] / np.sqrt(np.mean(likeness**2) + 1e-20)
        played, heard = np.diff(self._played[best : best + WINDOW]), np.diff(self._heard)
        correlation = abs(played @ heard) / np.sqrt((played @ played) * (heard @ heard) + 1e-20)
        enough = np.count_nonzero(played) >= 3 * HOP
        return REACH - best if enough and prominence * correlation > MATCH else None

    def _watch_for_headset(self, heard_db: float, played_db: float) -> None:
        if heard_db > AUDIBLE_DB and heard_db > decibels(self._played) - CLEAN_LOSS_DB:
            self._clean_hops = 0
        elif played_db > PLAYING_DB:
            self._clean_hops += 1
        if self._clean_hops >= CLEAN_HOPS:
            self._canceller, self._clean_hops = None, 0


# An abrupt edge is a click, and a click matches any other.
_TAPER = np.minimum(1, np.minimum(np.arange(WINDOW), np.arange(WINDOW)[::-1]) / HOP).astype(np.float32)
