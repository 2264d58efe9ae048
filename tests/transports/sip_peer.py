"""The far end of a SIP call, written from the RFCs as plain text and bytes, with none of the product's code."""

import asyncio
import contextlib
import itertools
import re
import secrets
import socket
import struct

import numpy as np

from antiphon.audio import Audio, join
from antiphon.audio.codecs import CODECS
from tests.servers import eventually
from tests.transports.lines import answered_calls, sounding_s

LAWS = {0: CODECS["audio/pcmu"], 8: CODECS["audio/pcma"]}
KEYS_TYPE = 96


class Exchange:
    """A server that answers SIP, and what a test wants to know of it."""

    def __init__(self, server):
        self.server, self.engines, self.admission = server, server.engines, server.gateway.admission
        (self.transport,) = server.gateway.transports
        self.endpoint, self.calls, self.refusals = self.transport.endpoint, answered_calls(server), []
        self.admission._series.refused = self.refusals.append

    @property
    def said(self):
        return [turn.text for call in self.calls[-1:] for turn in call.turns]

    @property
    def idle(self):
        return not (self.admission.calls or self.endpoint.calls or self.transport._tasks)


async def exchange(start, **settings):
    return Exchange(await start(sip="127.0.0.1:0", **settings))


class Message:
    def __init__(self, data):
        head, _, self.body = data.decode().partition("\r\n\r\n")
        self.first, *lines = head.split("\r\n")
        self.fields = [tuple(line.split(": ", 1)) for line in lines]
        self.kind = int(self.first.split()[1]) if self.first.startswith("SIP/") else self.first.split()[0]

    def all(self, name):
        return [value for field, value in self.fields if field.lower() == name.lower()]

    def __getitem__(self, name):
        return self.all(name)[0]

    @property
    def audio_port(self):
        return int(re.search(r"m=audio (\d+)", self.body)[1])


class Port(asyncio.DatagramProtocol):
    def __init__(self):
        self.inbox, self.source = asyncio.Queue(), None

    def connection_made(self, transport):
        self.transport, self.port = transport, transport.get_extra_info("sockname")[1]

    def datagram_received(self, data, source):
        self.source = source
        self.inbox.put_nowait(data)

    def drain(self):
        return [self.inbox.get_nowait() for _ in range(self.inbox.qsize())]


@contextlib.asynccontextmanager
async def port(host="127.0.0.1"):
    transport, protocol = await asyncio.get_running_loop().create_datagram_endpoint(Port, (host, 0))
    with contextlib.closing(transport):
        yield protocol


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(type=kind) as sock:
        sock.bind(("127.0.0.1", 0))
        return sock.getsockname()[1]


def rtp(payload_type, number, timestamp, payload, source=7):
    return struct.pack("!BBHII", 0x80, payload_type, number % 2**16, timestamp % 2**32, source) + payload


class Phone:
    def __init__(self, sip, audio, server):
        self.sip, self.audio, self.server = sip, audio, server
        self.address = f"sip:+15550100@127.0.0.1:{sip.port}"
        self.me, self.them = f'"A <b>" <{self.address}>;tag={secrets.token_hex(4)}', "<sip:200@127.0.0.1>"
        self.call_id, self.number, self.audio_to, self.law = secrets.token_hex(8), 0, None, 0
        self._packets, self._timestamp, self._seen = itertools.count(65500), 2**32 - 4000, set()

    def sdp(self, formats=f"0 {KEYS_TYPE}", direction="sendrecv", protocol="RTP/AVP", port=None):
        lines = ["v=0", "o=- 1 1 IN IP4 127.0.0.1", "s=-", "c=IN IP4 127.0.0.1", "t=0 0"]
        lines += [f"m=audio {port or self.audio.port} {protocol} {formats}"]
        return "\r\n".join([*lines, f"a=rtpmap:{KEYS_TYPE} telephone-event/8000", f"a={direction}", ""])

    def send(self, data):
        self.sip.transport.sendto(data, self.server)
        return data

    def _compose(self, first, headers, body):
        if body.startswith("v=0"):
            headers = [*headers, "Content-Type: application/sdp"]
        return "\r\n".join([first, *headers, f"Content-Length: {len(body)}", "", body]).encode()

    def request(self, method, body="", headers=()):
        self.number += method not in ("ACK", "CANCEL")
        usual = [
            f"Via: SIP/2.0/UDP 127.0.0.1:{self.sip.port};branch=z9hG4bK{self.call_id}{self.number};rport",
            *(f"From: {self.me}", f"To: {self.them}", f"Call-ID: {self.call_id}", f"CSeq: {self.number} {method}"),
            f"Contact: <{self.address}>",
        ]
        return self.send(self._compose(f"{method} sip:200@127.0.0.1 SIP/2.0", [*usual, *headers], body))

    def respond(self, request, status, body="", headers=()):
        copied = [f"{name}: {request[name]}" for name in ("Via", "From", "Call-ID", "CSeq")]
        to = request["To"] + ";tag=far" * (";tag=" not in request["To"])
        return self.send(self._compose(f"SIP/2.0 {status} Reason", [*copied, f"To: {to}", *headers], body))

    async def next(self, repeats=False):
        """Repeats are skipped unless asked for, since a busy machine may cause one at any time."""
        async with asyncio.timeout(20):
            while True:
                data = await self.sip.inbox.get()
                self.server = self.sip.source
                if (repeats or data not in self._seen) and (message := Message(data)).kind != 100:
                    self._seen.add(data)
                    return message

    async def expect(self, kind, repeats=False):
        message = await self.next(repeats)
        assert message.kind == kind, message.first
        return message

    async def ask(self, method, body="", headers=()):
        self.request(method, body, headers)
        return await self.next()

    async def invite(self, body=None, headers=(), ack_body=""):
        response = await self.ask("INVITE", self.sdp() if body is None else body, headers)
        them, self.them = self.them, response["To"]
        self.request("ACK", ack_body)
        if response.kind == 200:
            self.audio_to = ("127.0.0.1", response.audio_port)
        else:
            self.them = them
        return response

    def packets(self, samples, size=160):
        samples = np.pad(samples, (0, -len(samples) % size))
        for frame in samples.reshape(-1, size):
            yield rtp(self.law, next(self._packets), self._timestamp, LAWS[self.law].encode(Audio(frame, 8000)))
            self._timestamp += size

    async def stream(self, samples, size=160):
        """And then nothing, as with silence suppression."""
        for packet in self.packets(samples, size):
            self.audio.transport.sendto(packet, self.audio_to)
            await asyncio.sleep(size / 8000 / 2)

    def press(self, event):
        for flags, duration in [(10, 160), (10, 320), *[(0x8A, 480)] * 3]:
            payload = struct.pack("!BBH", event, flags, duration)
            self.audio.transport.sendto(rtp(KEYS_TYPE, next(self._packets), self._timestamp, payload), self.audio_to)
        self._timestamp += 800

    async def hear(self, seconds):
        """Waits for that much sound, in our own law."""
        heard = []
        async with asyncio.timeout(20):
            while sounding_s(join(heard)) < seconds:
                if (packet := await self.audio.inbox.get())[1] & 0x7F == self.law:
                    heard.append(LAWS[self.law].decode(packet[12:]).samples)


@contextlib.asynccontextmanager
async def phone(pbx=None, host="127.0.0.1"):
    async with port(host) as sip, port(host) as audio:
        yield Phone(sip, audio, pbx and pbx.endpoint.address)


async def connected(pbx, far, *how):
    response = await far.invite(*how)
    assert response.kind == 200
    await eventually(lambda: pbx.calls)
    return response
