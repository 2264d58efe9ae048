"""AudioSocket, against a mock of Asterisk written from its documentation."""

import asyncio
import contextlib
import socket
import uuid

import numpy as np
import pytest

from antiphon.audio import Audio, join
from antiphon.clients.caller import calling
from antiphon.clients.dialling import dial
from antiphon.errors import CallError, InputError
from antiphon.server.phone import audiosocket, leg
from tests.scripted import RATE
from tests.servers import eventually
from tests.transports.lines import answered_calls, refusals, said, spoken

ANYWHERE = "127.0.0.1:0"
CALL_ID = uuid.uuid4()
OPENING = b"\x01\x00\x10" + CALL_ID.bytes


class Asterisk:
    def __init__(self, reader, writer):
        self.writer, self.packets = writer, []
        self.reading = asyncio.create_task(self._read(reader))

    async def _read(self, reader):
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while header := await reader.readexactly(3):
                self.packets.append((header[0], await reader.readexactly(int.from_bytes(header[1:], "big"))))

    def send(self, kind, payload=b""):
        self.writer.write(bytes([kind]) + len(payload).to_bytes(2, "big") + payload)

    def speak(self, samples, kind, rate):
        pcm = (np.pad(samples, rate // 2) * 32767).astype("<i2")
        for start in range(0, len(pcm), rate // 50):
            self.send(kind, pcm[start : start + rate // 50].tobytes())

    @property
    def heard_a_voice(self):
        return join(np.frombuffer(payload, "<i2") for _, payload in self.packets).max(initial=0) > 1000


def url(server):
    return server.gateway.transports[0].address


@contextlib.asynccontextmanager
async def ringing(server, opening=OPENING):
    asterisk = Asterisk(*await asyncio.open_connection("127.0.0.1", int(url(server).rpartition(":")[2])))
    with contextlib.closing(asterisk.writer):
        asterisk.writer.write(opening)
        yield asterisk
    await asterisk.reading


@pytest.mark.parametrize(("kind", "rate"), [(0x10, 8000), (0x12, 16000), (0x15, 44100), (0x18, 192000)])
async def test_a_turn_is_answered_at_the_rate_of_the_call(start, kind, rate):
    server = await start(audiosocket=ANYWHERE)
    calls = answered_calls(server)
    speech = spoken(server.engines, "Hello.", rate)
    async with ringing(server) as asterisk:
        asterisk.speak(speech, kind, rate)
        await eventually(lambda: asterisk.heard_a_voice)
        assert {(sent, len(payload)) for sent, payload in asterisk.packets} == {(kind, 2 * rate // 50)}
        assert said(calls[0])[0] == "Hello." and calls[0].details == {"transport": "audiosocket", "uuid": str(CALL_ID)}
        asterisk.send(0x00)
        await asterisk.reading
    await eventually(lambda: server.gateway.admission.calls == 0)


async def test_a_silent_caller_is_greeted_and_the_agent_can_hang_up(start):
    server = await start(audiosocket=ANYWHERE, greeting="Closed.")
    calls = answered_calls(server)
    async with ringing(server) as asterisk:
        await eventually(lambda: asterisk.heard_a_voice)
        calls[0].hang_up()
        await asterisk.reading
    assert asterisk.packets[-1] == (0x00, b"") and {kind for kind, _ in asterisk.packets[:-1]} == {0x10}


async def test_keys_reach_the_agent_past_bad_packets(start):
    server = await start(audiosocket=ANYWHERE)
    calls = answered_calls(server)
    async with ringing(server) as asterisk:
        for packet in [(3, b"7"), (3, b"12"), (3, b"\xff"), (0x10, b"odd"), (0x42, b"?"), (0x10, b""), (3, b"#")]:
            asterisk.send(*packet)
        await eventually(lambda: asterisk.heard_a_voice)
    assert said(calls[0])[0] == "(On the keypad) 7#" and refusals(server) == {"audiosocket_malformed": 4}


@pytest.mark.parametrize("opening", [b"", b"\x01\x00\x02ab", b"\x10\x00\x00", b"GET / HTTP/1.1\r\n\r\n"])
async def test_a_call_must_open_with_its_uuid(start, monkeypatch, opening):
    monkeypatch.setattr(audiosocket, "UUID_WITHIN_S", 0.05)
    server = await start(audiosocket=ANYWHERE)
    async with ringing(server, opening) as asterisk:
        await asterisk.reading
    assert refusals(server) == {"audiosocket_malformed": 1}


async def test_a_dead_line_is_hung_up(start, monkeypatch):
    monkeypatch.setattr(leg, "DEAD_AFTER_S", 0.1)
    server = await start(audiosocket=ANYWHERE)
    async with ringing(server) as asterisk:
        await asterisk.reading
    assert asterisk.packets[-1] == (0x00, b"") and server.gateway.admission.calls == 0


async def test_stopping_hangs_up(start):
    server = await start(audiosocket=ANYWHERE)
    async with ringing(server) as asterisk:
        await eventually(lambda: asterisk.packets)
        server.gateway.transports[0].stopping.set()
        await asyncio.wait_for(asterisk.reading, leg.DEAD_AFTER_S / 2)
    assert asterisk.packets[-1] == (0x00, b"")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"phone_peer": ["192.0.2.0/24"]}, "audiosocket_stranger"), ({"max_calls": 1}, "server_full")],
)
async def test_a_stranger_and_one_call_too_many_are_turned_away(start, settings, reason):
    server = await start(audiosocket=ANYWHERE, **settings)
    async with server.dial(), dial(url(server), None) as line:
        with pytest.raises(CallError, match="full, or its --phone-peer"):
            await line.receive()
    assert refusals(server) == {reason: 1}


async def test_our_client_holds_a_conversation(start):
    server = await start(audiosocket=ANYWHERE)
    calls = answered_calls(server)
    async with dial(url(server), None) as line, calling(line, {}) as caller:
        await caller.say(Audio(server.engines.asr.speech("Hello."), RATE))
        assert await caller.first_sound(caller.now, 30)
        calls[0].hang_up()
        with pytest.raises(CallError, match="hung up"):
            await caller.wait(30)
    assert said(calls[0]) == ["Hello.", "You said Hello."]


async def test_bad_addresses_get_one_line(start):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="cannot listen on"):
        await start(audiosocket=f"127.0.0.1:{taken.getsockname()[1]}")
    with pytest.raises(CallError, match="must look like"):
        await dial("audiosocket://127.0.0.1", None).__aenter__()
