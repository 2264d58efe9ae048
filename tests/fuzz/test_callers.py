"""Whatever a caller sends is taken or refused in its protocol's own way. No socket is opened."""

import asyncio
import base64
import contextlib
from types import SimpleNamespace

import pytest
from hypothesis import strategies as st

from antiphon.carriers.audiosocket import Packet
from antiphon.rtc import opus
from antiphon.server.access import Refusal
from antiphon.server.client_secrets import ClientSecrets
from antiphon.server.mqtt import messages
from antiphon.server.phone.twilio import stream
from antiphon.server.webrtc.offer import checked
from tests.fuzz.spoiling import fuzz, garbled, garbled_text, spoilt_json
from tests.phone import calling
from tests.scenes import STOCK_UPDATES, ask, errors, message

OFFER = (
    "v=0\r\no=- 1 1 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0\r\na=group:BUNDLE 0\r\nm=audio 9 UDP/TLS/RTP/SAVPF 111\r\n"
    "a=mid:0\r\na=rtpmap:111 opus/48000/2\r\na=fingerprint:sha-256 AB:CD\r\na=setup:actpass\r\n"
    "a=candidate:1 1 udp 1 127.0.0.1 9 typ host\r\na=end-of-candidates\r\n"
)
TWILIO = [
    {"event": "media", "streamSid": "MZ1", "media": {"payload": base64.b64encode(bytes(6)).decode()}},
    {"event": "mark", "mark": {"name": "1"}},
    {"event": "dtmf", "dtmf": {"digit": "5"}},
    {"event": "start", "start": {"callSid": "CA1", "customParameters": {"a": "b"}}},
]
MQTT = [{"type": "say", "text": "Hello."}, {"type": "open", "format": "pcmu"}, {"type": "hang_up"}]
SECRETS = ClientSecrets("key")
SECRET = SECRETS._signer.dumps([2**40, {"instructions": "Rhyme."}])


@pytest.mark.looptime
@fuzz(25, st.lists(spoilt_json(*STOCK_UPDATES, {"type": "conversation.item.create", "item": message("a")}), max_size=6))
async def test_realtime_events(texts):
    async with calling() as phone:
        for text in texts:
            await phone.connection.receive(text)
        assert (await ask(phone, "Hi.", output_modalities=["text"], max_output_tokens="inf"))["status"] == "completed"
        assert "engine_failed" not in errors(phone)


@pytest.mark.looptime
@fuzz(25, st.lists(spoilt_json(*TWILIO), max_size=6))
async def test_twilios_messages(texts):
    frames = [*({"type": "websocket.receive", "text": text} for text in texts), {"type": "websocket.disconnect"}]

    async def receive():
        return frames.pop(0)

    async with calling() as phone:
        await phone.use_format("audio/pcmu")
        await phone.connection.close()
        socket, malformed = SimpleNamespace(receive=receive, send_text=asyncio.Queue().put), []
        incoming = stream.messages(socket, lambda: malformed.append(1))
        await (await stream.Stream(phone.connection._terms, "MZ1", lambda: malformed.append(1)).carry(socket, incoming))
    assert not frames and len(malformed) <= len(texts)


@fuzz(50, garbled(b"\x01\x00\x10" + bytes(16) + b"\x10\x00\x04\x01\x02\x03\x04\x03\x00\x015\x18\x00\x00"))
async def test_audiosocket_packets(data):
    reader, taken = asyncio.StreamReader(), 0
    reader.feed_data(data)
    reader.feed_eof()
    while not (packet := await Packet.read(reader)).ends_call:
        taken += 3 + len(packet.payload)
        assert (audio := packet.audio()) is None or 2 * len(audio.samples) == len(packet.payload)
    assert taken <= len(data)


@fuzz(40, spoilt_json(*MQTT))
def test_mqtt_messages(text):
    for read in messages.command, messages.control:
        with contextlib.suppress(messages.BadMessage):
            assert read(text.encode()).model_dump_json()


@fuzz(60, garbled_text(OFFER))
def test_a_webrtc_offer_keeps_no_candidate_unless_the_server_may_reach_out(text):
    with contextlib.suppress(Refusal):
        assert "\na=candidate:" not in checked(text, reaches_out=False).sdp


@fuzz(40, st.lists(st.tuples(st.integers(0, 2**32 - 1) | st.integers(0, 50_000), st.binary(max_size=20)), max_size=6))
def test_an_opus_packet_gives_a_bounded_length_of_audio(packets):
    decoder = opus.Decoder()
    assert all(decoder.decode(*packet).seconds <= opus.LONGEST_GAP_S + 0.121 for packet in packets)


@fuzz(50, garbled_text(f"ek_{SECRET}"))
def test_no_change_to_a_client_secret_changes_its_session(text):
    assert SECRETS.session_of(text) in (None, {"instructions": "Rhyme."})
