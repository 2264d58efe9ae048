"""The agent's side of the timeline. Audio is sent ahead, so it is entered only once its time has come."""

from collections import deque

from antiphon.audio import Audio, decibels
from antiphon.timeline import Reader, Said, Tape, Voice

FRAME_S = 0.02
AUDIBLE_DB = -40
HANGOVER_S = 0.1
HALF_WORD_S = 0.15  # a voice marks the middle of each word
SEAMLESS_S = 0.03


class Played:
    def __init__(self, write: Reader, tape: Tape) -> None:
        self.sent_until = 0.0
        self.last_audible = 0.0
        self._write, self._tape = write, tape
        self._frames: deque[tuple[float, Audio, bool]] = deque()
        self._words: deque[Said] = deque()
        self._on = False
        self._word_end = 0.0

    def add_audio(self, audio: Audio, at: float) -> float | None:
        """Returns when it will first be audible."""
        at = self.sent_until if at < self.sent_until + SEAMLESS_S else at
        size, audible = round(FRAME_S * audio.rate), []
        for start in range(0, len(audio.samples), size):
            frame, time = Audio(audio.samples[start : start + size], audio.rate), at + start / audio.rate
            self._frames.append((time, frame, decibels(frame.samples) > AUDIBLE_DB))
            audible += [time] * self._frames[-1][2]
        self.sent_until = at + audio.seconds
        return min(audible, default=None)

    def add_word(self, item: str, text: str, middle: float, *, backchannel: bool) -> None:
        start, self._word_end = max(middle - HALF_WORD_S, min(self._word_end, middle)), middle + HALF_WORD_S
        self._words.append(Said("agent", item, start, self._word_end, text, backchannel))

    def advance(self, now: float) -> None:
        while self._frames and self._frames[0][0] < now:
            at, frame, audible = self._frames.popleft()
            self._fall_silent_before(at)
            self._tape("agent", at, frame)
            if audible and not self._on:
                self._on = True
                self._write(Voice("agent", True, at))
            if audible:
                self.last_audible = at + frame.seconds
        self._fall_silent_before(now)
        while self._words and self._words[0].end - HALF_WORD_S <= now:
            self._write(self._words.popleft())

    def stop(self, now: float) -> None:
        """What has not played by now never will."""
        self.advance(now)
        if self._frames:
            self.sent_until = self._frames[0][0]
        self._frames.clear()
        self._words.clear()
        self._fall_silent_before(float("inf"))

    def _fall_silent_before(self, time: float) -> None:
        if self._on and time > self.last_audible + HANGOVER_S:
            self._on = False
            self._write(Voice("agent", False, self.last_audible))
