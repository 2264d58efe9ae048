"""A call through an MQTT broker, made as a small device makes it."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError

from antiphon.audio import Audio, Samples
from antiphon.audio.codecs import Decoder
from antiphon.clients.connection import Connection
from antiphon.clients.line import AudioLine
from antiphon.errors import CallError
from antiphon.mqtt.broker import Broker
from antiphon.mqtt.link import Arrival, Link
from antiphon.mqtt.wire import DEVICE_ID, FORMATS, OFFLINE, STATUS, USUAL_FORMAT, DeviceTopics
from antiphon.printable import printable

PATIENCE_S = 15.0  # for an answer, and for a broker or a server to come back


class _State(BaseModel):
    type: str
    call: str = ""
    code: str = ""
    message: str = "no reason given"


class _Device:
    def __init__(self, broker: Broker, name: str, audio_format: str) -> None:
        self._broker, self._topics, self._format = broker, DeviceTopics(name), audio_format
        self._decoder, self._loop = Decoder(FORMATS[audio_format]), asyncio.get_running_loop()
        self.line = AudioLine(self._decoder.codec.rate, self._send)
        topics = [STATUS, self._topics.state, self._topics.speaker]
        self.link = Link(broker, self, f"antiphon{secrets.token_hex(7)}", topics)
        self._answered: asyncio.Future[None] = self._loop.create_future()
        self._call: str | None = None
        self._ended = False
        self._giving_up: asyncio.TimerHandle | None = None

    async def open(self) -> None:
        self.link.publish(self._topics.control, {"type": "open", "format": self._format})
        try:
            await asyncio.wait_for(self._answered, PATIENCE_S)
        except TimeoutError:
            raise CallError(f"no server answered at {self._broker}; check the prefix and the access rules") from None

    def hang_up(self) -> None:
        self._stop_waiting()
        if not self._ended:  # or it could end a later call under the same id
            self.link.publish(self._topics.control, {"type": "hang_up"})

    def connected(self) -> None:
        self._stop_waiting()

    def disconnected(self, cause: str) -> None:
        self._trouble(f"cannot reach {self._broker}: {printable(cause)}")

    def received(self, arrival: Arrival) -> None:
        if arrival.topic == STATUS and arrival.payload == OFFLINE:
            self._trouble(f"the server at {self._broker} is offline")
        elif arrival.topic == STATUS:
            self._stop_waiting()
        elif arrival.topic == self._topics.state and not arrival.retained:
            with contextlib.suppress(ValidationError):
                self._on_state(_State.model_validate_json(arrival.payload))
        elif self._call and not arrival.retained:
            self.line.heard(self._decoder.push(arrival.payload))

    def _on_state(self, state: _State) -> None:
        if self._answered.done():
            if (state.type, state.call) == ("ended", self._call) or state.code == "no_call":
                self._ended = True
                self.line.lose()
        elif state.type == "answered":
            self._call = state.call
            self._answered.set_result(None)
        elif state.type == "refused":
            self._trouble(f"the server refused the call: {printable(state.message)}")

    def _trouble(self, cause: str) -> None:
        """It stops a call from being placed at once, but a call in progress waits for it to pass."""
        if not self._answered.done():
            self._answered.set_exception(CallError(cause))
        elif self._giving_up is None:
            self._giving_up = self._loop.call_later(PATIENCE_S, self.line.lose, cause)

    def _stop_waiting(self) -> None:
        if self._giving_up:
            self._giving_up.cancel()
            self._giving_up = None

    def _send(self, frame: Samples) -> None:
        codec = self._decoder.codec
        self.link.stream(self._topics.microphone, codec.encode(Audio(frame, codec.rate)))


@contextlib.asynccontextmanager
async def dial(url: str, key: str | None) -> AsyncIterator[Connection]:
    """`key` is the broker's password. The query may give a `format`, and a `device` other than the user's name."""
    address, _, query = url.partition("?")
    broker, asked = Broker.parse(address, key), dict(parse_qsl(query))
    name = asked.pop("device", broker.user or f"caller-{secrets.token_hex(4)}")
    audio_format = asked.pop("format", USUAL_FORMAT)
    if asked or audio_format not in FORMATS:
        raise CallError(f"the URL's query may have device=ID, and format={' or '.join(FORMATS)}")
    if not DEVICE_ID.fullmatch(name):
        raise CallError("add ?device=ID to the URL, with up to 64 ASCII letters, digits and marks of _.:-")
    device = _Device(broker, name, audio_format)
    async with device.link.kept():
        try:
            await device.open()
            yield device.line
        finally:
            device.hang_up()
