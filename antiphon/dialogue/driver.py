"""What the two ways to run a call have in common: `cascade` takes the turns itself, and `relay` lets a model."""

import abc
import asyncio
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from antiphon.audio import Audio, Samples
from antiphon.dialogue import events
from antiphon.dialogue.chronicle import Chronicle
from antiphon.dialogue.hearing.ear import BLOCK_S, Ear
from antiphon.dialogue.hearing.scribe import Scribe
from antiphon.dialogue.hearing.stand_in import StandIn
from antiphon.dialogue.hearing.turns import Turns
from antiphon.dialogue.history import History, Item
from antiphon.dialogue.options import Options, ReplyOptions, TurnOptions
from antiphon.dialogue.speaking.mouth import Mouth
from antiphon.engines import Engines
from antiphon.engines.asr import Transcript


@dataclass(frozen=True)
class Lasting:
    """The parts of a call that outlast a change of driver."""

    history: History
    ear: Ear
    chronicle: Chronicle
    emit: events.Emit


@dataclass(frozen=True)
class Request:
    """For a response that no turn of the user's has set off."""

    options: ReplyOptions
    metadata: Mapping[str, str] | None = None
    script: str | None = None  # its very words
    patient: bool = False  # it waits until the user has finished


class Driver(abc.ABC):
    def __init__(self, engines: Engines, options: Options, lasting: Lasting) -> None:
        self._engines, self._options, self._tell = engines, options, lasting.emit
        self._history, self._ear, self._chronicle = lasting.history, lasting.ear, lasting.chronicle
        self._scribe = Scribe(engines, self._on_transcript, self._on_verdict, self._emit)
        self._turns = Turns(self._ear, self._scribe, self._history, self._emit)
        self._mouth, self._stand_in = Mouth(self._history, self._on_response), StandIn(self._fill_in)
        self._requests: deque[Request] = deque()

    # What the call asks for

    def use(self, engines: Engines) -> None:
        self._engines = self._scribe.engines = engines

    def configure(self, options: Options) -> None:
        if (options.turns is None) != (self._options.turns is None):
            self.clear()
        self._options = options
        self._ear.voicing.threshold = self._rules.threshold
        self._scribe.tongue.setting = options.language

    async def hear(self, audio: Audio) -> None:
        """Any amount of the microphone's signal, at any pace."""
        self._chronicle.clock.input_arrived(self._ear.now + audio.seconds, audio.seconds)
        block = round(BLOCK_S * audio.rate)
        for start in range(0, len(audio.samples), block):
            self._stand_in.pause()
            if start:
                await asyncio.sleep(0)
            await self._scribe.keep_up()
            self._listen(Audio(audio.samples[start : start + block], audio.rate))
        self._stand_in.watch(audio.seconds)

    @property
    def buffered_s(self) -> float:
        return self._scribe.utterance.seconds if self._scribe.utterance else 0.0

    @property
    def language(self) -> str:
        return self._scribe.tongue.language

    @property
    def response(self) -> events.Response | None:
        return self._mouth.response

    @property
    def responding(self) -> bool:
        """A response is in progress, or has been asked for."""
        return self._mouth.busy or bool(self._requests)

    @property
    def scripts_waiting(self) -> int:
        return sum(request.script is not None for request in self._requests)

    @property
    def can_respond(self) -> bool:
        """A client gets a tool call while the words before it still play, and may ask for the sequel at once."""
        called = self.response is not None and any(item.call for item in self.response.outputs)
        return not self._requests and (called or not self._mouth.busy)

    @property
    @abc.abstractmethod
    def user_active(self) -> bool: ...

    @abc.abstractmethod
    def commit(self) -> None:
        """End the user's turn here, and leave it to the client to ask for a response."""

    @abc.abstractmethod
    def clear(self) -> None: ...

    @abc.abstractmethod
    def respond(self, request: Request) -> None:
        """As soon as the responses before it have ended."""

    @abc.abstractmethod
    def cancel(self) -> None: ...

    @abc.abstractmethod
    def added(self, item: Item) -> None:
        """The client or a tool has put this in the history."""

    def playback_stopped(self, item: Item) -> None:
        """The client says that it will play no more of this reply."""
        if item is self._mouth.latest:
            self._chronicle.playback_stopped()

    def hand_over(self) -> tuple[list[Request], set[asyncio.Task[None]]]:
        """Close, but see to it that the history gets all that the user has said.

        Returns the requests that were waiting, and the transcriptions, which go on by themselves.
        """
        if self.user_active:
            self._chronicle.client_committed()
            self._turns.commit(lambda: None)
        left = list(self._requests), self._scribe.unfinished
        self._requests.clear()
        self._scribe.unfinished = set()
        self.close()
        return left

    def close(self) -> None:
        self._scribe.close()
        self._mouth.end("client_cancelled")
        self._stand_in.stop()

    # What the ear, the scribe and the mouth report

    def _listen(self, audio: Audio) -> None:
        voicing = self._ear.voicing
        for hop in self._ear.hops(audio):
            changed = voicing.push(hop, wary=self._mouth.busy)
            self._chronicle.hop(hop, self._ear.now, voicing)
            if self._options.turns is None and self._scribe.utterance is None:
                self._scribe.begin()
            self._on_hop(hop, changed=changed)

    @abc.abstractmethod
    def _on_hop(self, hop: Samples, *, changed: bool) -> None: ...

    @property
    @abc.abstractmethod
    def _has_deadline(self) -> bool:
        """Something waits for the input's clock."""

    def _fill_in(self, seconds: float) -> bool:
        if needed := self._has_deadline:
            self._chronicle.clock.input_arrived(self._ear.now + seconds, seconds)
            self._listen(self._ear.made_up_silence(seconds))
        return needed

    @abc.abstractmethod
    def _on_transcript(self, transcript: Transcript, at_pause: bool) -> None: ...

    def _on_verdict(self, probability: float, at_pause: bool) -> None:  # noqa: B027 - only if it asks for one
        pass

    def _on_response(self, event: events.Event) -> None:
        self._emit(event)
        if isinstance(event, events.ResponseAudio) and self._options.turns:
            self._ear.expect_echo_of(event.audio, event.queued_s)

    def _emit(self, event: events.Event) -> None:
        self._tell(event)
        self._chronicle.event(event)

    @property
    def _rules(self) -> TurnOptions:
        return self._options.turns or TurnOptions()

    @property
    def _lead_s(self) -> float | None:
        return self._options.lead_s if self._options.turns else None
