"""Takes the agent's own voice out of what the microphone hears."""

import math

import numpy as np
from pywebrtc_audio import EchoCanceller

from antiphon.audio.hops import HOP, RATE
from antiphon.audio.samples import Audio, Samples, decibels, power

REACH = RATE * 7 // 10  # the longest way from playing a sample to hearing the last of it
WINDOW = RATE // 4  # of the microphone's signal, searched for in what was played
SEARCH_EVERY, RECHECK_EVERY, GLANCE_EVERY = 2, 10, WINDOW // HOP  # hops
LEFT_TO_AEC = RATE * 6 // 100  # it finds a short lag by itself; the reference is held back by the rest
SAME_LAG, REVERBERATION = RATE // 125, RATE * 3 // 10
MATCH = 4.5  # how far the best lag stands out from the others, times the correlation there; strangers stay under 3
PLAYING_DB, AUDIBLE_DB = -45, -62
CLEAN_HOPS, CLEAN_LOSS_DB = 150, 40  # this long with the microphone this far below the playback: there is no echo


class _Latest:
    """The end of a signal. It has room to grow, so that a hop seldom moves the rest."""

    def __init__(self, length: int) -> None:
        self._store, self._end = np.zeros(2 * length, np.float32), length
        self.samples = self._store[:length]

    def add(self, hop: Samples) -> None:
        length = len(self.samples)
        if self._end + HOP > len(self._store):
            self._store[:length], self._end = self.samples, length
        self._store[self._end : self._end + HOP] = hop
        self._end += HOP
        self.samples = self._store[self._end - length : self._end]


class EchoFilter:
    """WebRTC's AEC3, used only while an echo is known to be there.

    Until it has learnt the room, AEC3 also removes most of a voice that speaks over the playback. Callers with a
    headset or a canceller of their own would pay that for nothing, so their signal passes untouched.
    """

    def __init__(self) -> None:
        self._canceller: EchoCanceller | None = None
        self._lag = 0
        self._ahead = np.zeros(0, np.float32)
        self._played, self._heard = _Latest(REACH + WINDOW), _Latest(WINDOW)
        self._since_played = REACH + WINDOW
        self._since_start = self._clean_hops = 0

    def play(self, audio: Audio, queued_s: float) -> None:
        """Audio on its way to the loudspeaker, where at most `queued_s` of earlier audio can still be waiting."""
        stale = max(0, len(self._ahead) - round(queued_s * RATE))
        self._ahead = np.concatenate([self._ahead[stale:], audio.at(RATE)])

    def process(self, heard: Samples, background_db: float = -math.inf) -> Samples:
        """One hop of the microphone's signal. Up to `background_db`, it would not be taken for a voice."""
        played = self._next_played()
        sounds = played is not _SILENCE and np.count_nonzero(played)
        if sounds and self._since_played:
            self._since_start = 0
        self._since_played = 0 if sounds else self._since_played + HOP
        if self._since_played >= REACH + WINDOW:
            return heard
        self._played.add(played)
        self._heard.add(heard)
        self._since_start += HOP
        level = decibels(heard)
        if level > AUDIBLE_DB and self._since_start // HOP % self._search_every(level > background_db) == 0:
            self._follow(self._find_lag())
        if self._canceller:
            self._watch_for_headset(level, decibels(played))
        if self._canceller is None:
            return heard
        cancelled = self._cancel(0, HOP)
        return cancelled if self._since_played < self._lag + REVERBERATION else heard

    def _next_played(self) -> Samples:
        if not len(self._ahead):
            return _SILENCE
        played, self._ahead = self._ahead[:HOP], self._ahead[HOP:]
        return played if len(played) == HOP else np.pad(played, (0, HOP - len(played)))

    def _search_every(self, stands_out: bool) -> int:
        """A search costs more than all else that is done with a hop, and an echo under the room's noise can wait."""
        if not stands_out:
            return GLANCE_EVERY
        # A client that stops and starts its playback comes back with another lag.
        return RECHECK_EVERY if self._canceller and self._since_start > REACH else SEARCH_EVERY

    def _cancel(self, newest: int, oldest: int) -> Samples:
        """The stretch between two ages, in samples."""
        assert self._canceller
        heard = self._heard.samples[WINDOW - oldest : WINDOW - newest]
        end = REACH + WINDOW - max(0, self._lag - LEFT_TO_AEC)
        return self._canceller.process(heard, self._played.samples[end - oldest : end - newest])

    def _follow(self, lag: int | None) -> None:
        """A new AEC3 suppresses all that could be echo, where one that has learnt another lag lets it through."""
        if lag is not None and not (self._canceller and abs(lag - self._lag) <= SAME_LAG):
            self._canceller, self._lag, self._clean_hops = EchoCanceller(RATE), lag, 0
            self._cancel(HOP, WINDOW)  # it must have seen what is about to come back

    def _find_lag(self) -> int | None:
        played, heard = self._played.samples, self._heard.samples
        size = 1 << len(played).bit_length()
        band = slice(size * 200 // RATE, size * 7000 // RATE)
        # Scaled, since NumPy otherwise transforms in double precision.
        cross = (
            np.fft.rfft(played, size, norm="ortho")[band] * np.fft.rfft(heard * _TAPER, size, norm="ortho")[band].conj()
        )
        # Whitened, or any two voices of one pitch would match. The band reaches up to the s of "Sure".
        whitened = np.zeros(size // 2 + 1, np.complex64)
        whitened[band] = cross * (1 / (np.abs(cross) + 1e-9 / size))
        likeness = np.abs(np.fft.irfft(whitened)[: REACH + 1])
        best = int(likeness.argmax())
        prominence = likeness[best] / math.sqrt(power(likeness) + 1e-20)
        played, heard = np.diff(played[best : best + WINDOW]), np.diff(heard)
        correlation = abs(played @ heard) / np.sqrt((played @ played) * (heard @ heard) + 1e-20)
        enough = np.count_nonzero(played) >= 3 * HOP
        return REACH - best if enough and prominence * correlation > MATCH else None

    def _watch_for_headset(self, heard_db: float, played_db: float) -> None:
        if heard_db > AUDIBLE_DB and heard_db > decibels(self._played.samples) - CLEAN_LOSS_DB:
            self._clean_hops = 0
        elif played_db > PLAYING_DB:
            self._clean_hops += 1
        if self._clean_hops >= CLEAN_HOPS:
            self._canceller, self._clean_hops = None, 0


_SILENCE = np.zeros(HOP, np.float32)
# An abrupt edge is a click, and a click matches any other.
_TAPER = np.minimum(1, np.minimum(np.arange(WINDOW), np.arange(WINDOW)[::-1]) / HOP).astype(np.float32)
