"""The agent's audio on a transport that carries it apart from the events, where the server does the playing."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from antiphon.audio import Resampler, Samples, join
from antiphon.dialogue import events
from antiphon.server.realtime.announcer import Announcer

MAX_WAITING = 8  # responses; with no turn detection they are made faster than they play


@dataclass(eq=False)
class _Queued:
    response: events.Response
    resampler: Resampler
    samples: Samples = field(default_factory=lambda: join([]))
    taken: int = 0
    complete: bool = False


class OutputBuffer:
    def __init__(self, rate: int, announcer: Announcer) -> None:
        self._rate, self._announcer = rate, announcer
        self._queue: deque[_Queued] = deque()

    def notice(self, event: events.Event) -> None:
        match event:
            case events.ResponseAudio(response, audio, _):
                if (queued := self._find(response)) is None:
                    if len(self._queue) >= MAX_WAITING:
                        self._drop(self._queue[0])
                    self._queue.append(queued := _Queued(response, Resampler(audio.rate, self._rate)))
                    self._announcer.send("output_audio_buffer.started", response_id=response.id)
                queued.samples = join([queued.samples, queued.resampler.push(audio).samples])
            case events.ResponseEnded(response, outcome) if queued := self._find(response):
                if outcome in ("turn_detected", "client_cancelled"):
                    self._drop(queued)
                queued.complete = True

    def take(self, count: int) -> Samples:
        """The next frame, filled up with silence."""
        frame = np.zeros(count, np.float32)
        if self._queue:
            first = self._queue[0]
            # Part of a frame waits for the rest: padding it would put a click in the middle of a word.
            if first.complete or len(first.samples) >= count:
                part, first.samples = first.samples[:count], first.samples[count:]
                frame[: len(part)], first.taken = part, first.taken + len(part)
            if first.complete and not len(first.samples):
                self._announcer.send("output_audio_buffer.stopped", response_id=self._queue.popleft().response.id)
        return frame

    def clear(self) -> list[events.Response]:
        """Drop all that has not been played, and return the responses that it was from."""
        dropped = list(self._queue)
        for queued in dropped:
            self._drop(queued)
        return [queued.response for queued in dropped]

    def _drop(self, queued: _Queued) -> None:
        self._queue.remove(queued)
        response, item = queued.response, queued.response.item
        item.keep_until(queued.taken / self._rate)
        self._announcer.send("output_audio_buffer.cleared", response_id=response.id)
        if not response.aside:
            end_ms = round(item.seconds * 1000)
            self._announcer.send("conversation.item.truncated", item_id=item.id, content_index=0, audio_end_ms=end_ms)

    def _find(self, response: events.Response) -> _Queued | None:
        return next((queued for queued in self._queue if queued.response is response), None)
