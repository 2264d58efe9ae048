"""The audio of one user turn, and its transcript so far."""

import itertools
from collections import deque

import numpy as np

from antiphon.audio import Audio, Samples, join
from antiphon.audio.hops import HOP_S, HOPS_PER_SECOND, RATE
from antiphon.dialogue.hearing.tongue import Tongue
from antiphon.dialogue.history import new_id
from antiphon.engines.asr import MAX_SECONDS, Recogniser, Transcript
from antiphon.engines.worker import Urgency
from antiphon.languages import joined, written_words

# More than this is cut in two, so that the last pass over a long turn stays short. Each cut costs the recogniser
# some context, and so some words.
SETTLE_HOPS, SETTLE_IN_A_HURRY_HOPS = 1300, 1700
SPARE_HOPS = 100  # left after a cut, where the words are still unsure
QUIET_HOPS = 25  # the stretch whose quietest place is cut
BEFORE_VOICE_HOPS, AFTER_VOICE_HOPS = 100, 30
LEAD_HOPS = 20  # a recogniser mishears a word at the very start of its audio
KEPT_HOPS = 6000  # of its end, for a model that hears and for a client that retrieves it


class Utterance:
    def __init__(self, tongue: Tongue) -> None:
        self.id = new_id("item")
        self.hops = 0
        self.level = -100.0  # its peak
        self._tongue = tongue
        self._kept: deque[Samples] = deque(maxlen=KEPT_HOPS)
        self._hops_since_voice = 0
        self._settled: list[str] = []  # the text of audio that has been let go
        self._open: list[tuple[Samples, bool]] = []  # each later hop, and whether it was voiced
        self._draft = ""

    @property
    def seconds(self) -> float:
        return self.hops * HOP_S

    @property
    def open_seconds(self) -> float:
        return len(self._open) * HOP_S

    @property
    def voiced_seconds(self) -> float:
        return sum(voiced for _, voiced in self._open) * HOP_S

    @property
    def audio(self) -> Audio:
        """It stops with the voice, so it is the same when a reply is prepared as when the turn is committed."""
        voiced = self._hops_since_voice < len(self._kept)
        return Audio(join(itertools.islice(self._kept, len(self._kept) - self._hops_since_voice * voiced)), RATE)

    @property
    def needs_settling(self) -> bool:
        return len(self._open) > SETTLE_HOPS

    def add(self, hop: Samples, *, voiced: bool) -> None:
        self._open.append((hop, voiced))
        self._kept.append(hop)
        self._hops_since_voice = 0 if voiced else self._hops_since_voice + 1
        self.hops += 1

    def continue_from(self, earlier: "Utterance") -> None:
        """Put an earlier piece of the same turn in front of this one, of which nothing may be settled yet."""
        self._settled, self._open = earlier._settled, earlier._open + self._open
        self._kept = deque([*earlier._kept, *self._kept], KEPT_HOPS)
        self._draft = f"{earlier._draft} {self._draft}".strip()
        self.hops, self.level = self.hops + earlier.hops, max(self.level, earlier.level)

    async def recognise(self, recogniser: Recogniser, urgency: Urgency) -> tuple[Transcript, Audio]:
        """All that has been said, and the latest audio. One call at a time; it may be cancelled anywhere."""
        longest = SETTLE_HOPS if urgency is Urgency.SPARE else SETTLE_IN_A_HURRY_HOPS
        while len(self._open) > longest:
            cut = self._quietest_place()
            piece, _ = await self._transcribe(recogniser, cut, urgency)
            self._settled.append(piece.text)
            self._draft = "".join(written_words(self._draft)[len(written_words(piece.text)) :]).strip()
            del self._open[:cut]
        last, audio = await self._transcribe(recogniser, len(self._open), urgency)
        self._draft = last.text
        settled = [text for text in self._settled if text]
        confidence = 1.0 if settled else last.confidence
        text, language = joined([*settled, last.text]).strip(), last.language or self._tongue.language
        return Transcript(text, confidence, last.ending, language), audio

    async def _transcribe(self, recogniser: Recogniser, hops: int, urgency: Urgency) -> tuple[Transcript, Audio]:
        voiced = [i for i, (_, on) in enumerate(self._open[:hops]) if on]
        if not voiced:  # given silence or noise, a recogniser makes words up
            return Transcript(""), Audio.silence(0, RATE)
        first, last = max(0, voiced[0] - BEFORE_VOICE_HOPS), min(hops, voiced[-1] + AFTER_VOICE_HOPS)
        lead = Audio.silence(0 if self._settled else max(0, LEAD_HOPS - voiced[0]) * HOP_S, RATE)
        audio = Audio(join([lead.samples, *(hop for hop, _ in self._open[first:last])]), RATE)
        voiced_s = len(voiced) * HOP_S
        transcript = await recogniser.transcribe(audio, self._draft, urgency, self._tongue.expected(voiced_s))
        self._tongue.learn(transcript, voiced_s)
        return transcript, audio

    def _quietest_place(self) -> int:
        last = min(len(self._open) - SPARE_HOPS, MAX_SECONDS * HOPS_PER_SECOND)
        first = last // 3
        power = np.square([hop for hop, _ in self._open[first:last]]).mean(1)
        return first + int(np.convolve(power, np.ones(QUIET_HOPS), "valid").argmin()) + QUIET_HOPS // 2
