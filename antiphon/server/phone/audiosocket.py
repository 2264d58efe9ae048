"""Answers Asterisk's AudioSocket: one TCP connection for each call."""

import asyncio
import contextlib
import os
import uuid
from collections.abc import AsyncIterator, Awaitable

from antiphon.audio import Audio, Samples
from antiphon.carriers.audiosocket import KEY, RATES, USUAL_RATE, UUID, Packet, hang_up
from antiphon.dialogue.keypad import KEYS
from antiphon.errors import InputError
from antiphon.server import transport
from antiphon.server.access import Guard, Refusal
from antiphon.server.admission import Admission, Applicant
from antiphon.server.phone.leg import LEAD_S, Leg
from antiphon.server.phone.peers import Peers, host_and_port
from antiphon.server.racing import first_to_end
from antiphon.settings import Settings

UUID_WITHIN_S = 5.0
RATE_WITHIN_S = 0.5  # the first audio tells the rate; Asterisk gives up after 2 s with no traffic
MAX_UNSENT_BYTES = 1 << 20  # a peer this far behind has stopped reading


class Transport(transport.Transport):
    def __init__(self, settings: Settings, guard: Guard, admission: Admission) -> None:
        super().__init__(settings, guard, admission)
        self._host, self._port = host_and_port("--audiosocket", settings.audiosocket or "")
        self._peers = Peers(settings.phone_peer)

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        try:
            server = await asyncio.start_server(self._on_connection, self._host, self._port)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
            raise InputError(f"cannot listen on {self.settings.audiosocket}: {cause}") from error
        host, port = server.sockets[0].getsockname()[:2]
        self.address = f"audiosocket://{f'[{host}]' if ':' in host else host}:{port}"
        with contextlib.closing(server):
            yield

    def _on_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = writer.get_extra_info("peername")
        if peer and peer[0] in self._peers:
            self.start_call(self._run(peer[0], reader, writer))
        else:
            self.admission.count_refusal("audiosocket_stranger")
            hang_up(writer)

    async def _run(self, address: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with self.admission.counting_refusals():
                details = {"transport": "audiosocket", "uuid": await _uuid(reader)}
                async with self.admission.admit(Applicant(address, details, lead_s=LEAD_S)) as terms:
                    first = asyncio.create_task(Packet.read(reader))
                    await asyncio.wait([first], timeout=RATE_WITHIN_S)
                    leg = _leg(RATES.get(first.result().kind, USUAL_RATE) if first.done() else USUAL_RATE, writer)
                    feeding = asyncio.create_task(self._feed(leg, first, reader))
                    try:
                        self.admission.see_out(await leg.carry(terms))
                    finally:
                        feeding.cancel()
        except Refusal:
            return  # the protocol has no way to say why
        finally:
            hang_up(writer)

    async def _feed(self, leg: Leg, first: Awaitable[Packet], reader: asyncio.StreamReader) -> None:
        await first_to_end(self._read(leg, first, reader), self.stopping.wait())
        leg.ended.set()

    async def _read(self, leg: Leg, first: Awaitable[Packet], reader: asyncio.StreamReader) -> None:
        packet = await first
        while not packet.ends_call:
            if (audio := packet.audio()) is not None:
                leg.heard(audio)
            elif packet.kind == KEY and (key := packet.payload.decode("latin-1")) in KEYS:
                leg.pressed(key)
            else:
                self.admission.count_refusal("audiosocket_malformed")
            await asyncio.sleep(0)  # a flood must not starve the other calls
            packet = await Packet.read(reader)


async def _uuid(reader: asyncio.StreamReader) -> str:
    with contextlib.suppress(TimeoutError, ValueError):
        packet = await asyncio.wait_for(Packet.read(reader), UUID_WITHIN_S)
        if packet.kind == UUID:
            return str(uuid.UUID(bytes=packet.payload))
    raise Refusal(400, "audiosocket_malformed", "A call opens with its UUID.")


def _leg(rate: int, writer: asyncio.StreamWriter) -> Leg:
    def send(frame: Samples) -> None:
        Packet.of(Audio(frame, rate)).write(writer)
        if writer.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
            leg.ended.set()

    leg = Leg(rate, send)
    return leg
