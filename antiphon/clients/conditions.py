"""The room and the network that a caller can simulate."""

import random
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from antiphon.audio import Samples
from antiphon.clients.connection import RATE, Message


@dataclass(frozen=True)
class Conditions:
    echo_gain: float = 0.0  # from the loudspeaker to the microphone
    echo_delay_s: float = 0.16
    noise_rms: float = 0.0
    jitter_s: float = 0.0  # the most by which a received message is late


IDEAL = Conditions()


class Room:
    """Adds the loudspeaker's echo and a steady hiss to the user's voice."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions = conditions
        self._in_the_air: Samples = np.zeros(round(conditions.echo_delay_s * RATE), np.float32)
        self._random = np.random.default_rng(0)

    def pick_up(self, voice: Samples, loudspeaker: Samples) -> Samples:
        if gain := self._conditions.echo_gain:
            sound = np.concatenate([self._in_the_air, loudspeaker])
            voice, self._in_the_air = voice + np.float32(gain) * sound[: len(voice)], sound[len(voice) :]
        if level := self._conditions.noise_rms:
            voice = voice + np.float32(level) * self._random.standard_normal(len(voice), np.float32)
        return voice


class Inbox:
    """Holds each received message for a random time. As on TCP, a late one holds up those behind it."""

    def __init__(self, jitter_s: float) -> None:
        self._jitter_s = jitter_s
        self._waiting: deque[tuple[float, Message]] = deque()
        self._random = random.Random(0)

    def put(self, message: Message, now: float) -> None:
        self._waiting.append((now + self._random.uniform(0, self._jitter_s), message))

    def take_due(self, now: float) -> Iterator[Message]:
        while self._waiting and self._waiting[0][0] <= now:
            yield self._waiting.popleft()[1]
