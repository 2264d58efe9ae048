"""A connection to a broker that comes back by itself. Publishing never waits and never fails."""

import asyncio
import contextlib
import json
import logging
import random
import socket
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from antiphon.mqtt.broker import Broker
from antiphon.mqtt.wire import OFFLINE, ONLINE, STATUS

log = logging.getLogger(__name__)
_library_log = log.getChild("library")
_library_log.setLevel(logging.CRITICAL)  # it would repeat, at each attempt, what the owner is told

FIRST_RETRY_S, LAST_RETRY_S = 0.25, 4.0
STEADY_AFTER_S = 10.0  # a connection that is lost sooner does not reset the back-off
KEEPALIVE_S, ANSWER_S, FLUSH_S = 10, 5.0, 1.0
MAX_PACKET_BYTES = 64 << 10  # the broker discards a larger one for us (MQTT 5, 3.1.2.11.4)
MAX_EVENTS, MAX_FRAMES = 1000, 500
CROWDED = 100  # events waiting


@dataclass(frozen=True)
class Arrival:
    topic: str  # without the prefix
    payload: bytes
    retained: bool


class Owner(Protocol):
    def connected(self) -> None: ...

    def disconnected(self, cause: str) -> None:
        """Also after each attempt that fails."""

    def received(self, arrival: Arrival) -> None: ...


class Link:
    def __init__(
        self, broker: Broker, owner: Owner, identifier: str, topics: Sequence[str], *, keeps_status: bool = False
    ) -> None:
        self._broker, self._owner, self._identifier, self._topics = broker, owner, identifier, topics
        self._root, self._keeps_status = f"{broker.prefix}/", keeps_status
        # Apart, so that audio does not wait for an event to be acknowledged.
        self._events, self._frames = _Outbox(MAX_EVENTS, qos=1), _Outbox(MAX_FRAMES, qos=0)
        self._up, self._status = False, ONLINE

    def announce(self, status: bytes) -> None:
        """Now, and again after each outage."""
        self._status = status
        self._events.put(self._root + STATUS, status, retain=True)

    def publish(self, topic: str, event: Mapping[str, object]) -> None:
        """At least once. Events wait out an outage; when too many do, the oldest go."""
        self._events.put(self._root + topic, json.dumps(event).encode())

    def complain(self, topic: str, event: Mapping[str, object]) -> None:
        """Dropped when many events are waiting, so that a flood of bad input pushes none of them out."""
        if len(self._events.waiting) < CROWDED:
            self.publish(topic, event)

    def stream(self, topic: str, audio: bytes) -> None:
        """At most once, and never after an outage: late audio is worse than none."""
        if self._up:
            self._frames.put(self._root + topic, audio)

    @contextlib.asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        self._status = ONLINE
        keeping = asyncio.create_task(self._keep())
        try:
            yield
        finally:
            if self._keeps_status:  # a broker drops the will of a client that leaves in good order
                self.announce(OFFLINE)
            try:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._events.empty.wait(), FLUSH_S if self._up else 0)
            finally:
                keeping.cancel()
                await asyncio.wait([keeping])

    async def _keep(self) -> None:
        clock, delay = asyncio.get_running_loop().time, FIRST_RETRY_S
        while not _cancelling():
            began = clock()
            try:
                async with self._new_client() as client:
                    await self._subscribe(client)
                    await self._carry(client)
            except aiomqtt.MqttError as error:
                if _cancelling():
                    return
                self._owner.disconnected(str(error.__cause__ or error))
            delay = FIRST_RETRY_S if clock() - began > STEADY_AFTER_S else delay
            await asyncio.sleep(delay * random.uniform(0.75, 1))
            delay = min(2 * delay, LAST_RETRY_S)

    def _new_client(self) -> aiomqtt.Client:
        broker, limits = self._broker, Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_PACKET_BYTES
        return aiomqtt.Client(
            broker.host,
            broker.port,
            username=broker.user,
            password=broker.password,
            tls_context=broker.tls,
            identifier=self._identifier,
            protocol=aiomqtt.ProtocolVersion.V5,
            properties=limits,
            will=aiomqtt.Will(self._root + STATUS, OFFLINE, qos=1, retain=True) if self._keeps_status else None,
            keepalive=KEEPALIVE_S,
            timeout=ANSWER_S,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            queue_type=_handing_to(self._deliver),
            logger=_library_log,
        )

    async def _subscribe(self, client: aiomqtt.Client) -> None:
        options = SubscribeOptions(qos=1, retainAsPublished=True)
        answers = await client.subscribe([(self._root + topic, options) for topic in self._topics])
        if any(isinstance(answer, ReasonCode) and answer.is_failure for answer in answers):
            raise aiomqtt.MqttError("it refused a subscription; check its access rules")
        if self._keeps_status:
            await client.publish(self._root + STATUS, self._status, qos=1, retain=True)

    async def _carry(self, client: aiomqtt.Client) -> None:
        """Until the connection is lost, which is all that `client.messages` has left to report."""
        jobs = [
            asyncio.ensure_future(job)
            for job in (anext(client.messages), self._events.drain(client), self._frames.drain(client))
        ]
        try:
            self._up = True
            self._owner.connected()
            await asyncio.gather(*jobs)
        finally:
            self._up = False
            self._frames.waiting.clear()
            for job in jobs:
                job.cancel()

    def _deliver(self, message: aiomqtt.Message) -> None:
        try:
            self._owner.received(Arrival(message.topic.value.removeprefix(self._root), message.payload, message.retain))
        except Exception:  # it would cost every call its connection
            log.exception("An MQTT message could not be handled")


class _Outbox:
    def __init__(self, size: int, *, qos: int) -> None:
        self.waiting: deque[tuple[str, bytes, bool]] = deque(maxlen=size)
        self.empty, self._filled, self._qos = asyncio.Event(), asyncio.Event(), qos
        self.empty.set()

    def put(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        self.waiting.append((topic, payload, retain))
        self.empty.clear()
        self._filled.set()

    async def drain(self, client: aiomqtt.Client) -> None:
        while not _cancelling():
            if self.waiting:
                topic, payload, retain = first = self.waiting[0]  # it stays until the broker has it
                await client.publish(topic, payload, self._qos, retain)
                if self.waiting and self.waiting[0] is first:
                    self.waiting.popleft()
            else:
                self.empty.set()
                self._filled.clear()
                await self._filled.wait()


def _handing_to(deliver: Callable[[aiomqtt.Message], None]) -> type[asyncio.Queue[aiomqtt.Message]]:
    """A queue that holds nothing. aiomqtt fills a real one faster than it can be read, so a flood would overflow it."""

    class Direct(asyncio.Queue[aiomqtt.Message]):
        def put_nowait(self, item: aiomqtt.Message) -> None:
            deliver(item)

    return Direct


def _cancelling() -> bool:
    """aiomqtt can swallow a cancellation: in `wait_for` on Python 3.11, and by raising an error as it disconnects."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())
