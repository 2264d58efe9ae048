"""Calls over WebRTC on loopback, with scripted engines."""

import asyncio
import contextlib
import json
import re
import threading

import httpx2
import openai
import pytest
from aiortc import RTCSessionDescription

from antiphon.audio import Audio
from antiphon.clients.caller import calling
from antiphon.clients.dialling import dial
from antiphon.clients.webrtc import WebRtcConnection
from antiphon.errors import CallError
from antiphon.rtc import peer
from antiphon.server.realtime import output_buffer
from antiphon.server.webrtc import line
from antiphon.server.webrtc.offer import checked
from tests.phone import SERVER_EVENT
from tests.scenes import COUNT, message
from tests.scripted import RATE
from tests.servers import eventually

CALLS = "/v1/realtime/calls"
SDP = {"Content-Type": "application/sdp"}


@contextlib.asynccontextmanager
async def offering():
    client = WebRtcConnection()
    try:
        yield client, await client.peer.describe([peer.LOOPBACK])
    finally:
        await client.peer.close()


async def accept(client, answer):
    """Returns the list that its events go to."""
    events = []
    client._channel.on("message", lambda text: events.append(json.loads(text)))
    await client.peer.connection.setRemoteDescription(RTCSessionDescription(answer, "answer"))
    await eventually(lambda: events)
    return events


def of(events, kind):
    return [event for event in events if event["type"].endswith(kind)]


async def test_a_spoken_turn_is_answered_and_an_interruption_clears_the_output(start):
    server = await start()
    server.engines.llm.answer = lambda text: COUNT if text == "Count." else "Fine."
    async with dial(server.http + CALLS, None) as connection, calling(connection, {}) as caller:
        events = []
        connection._channel.on("message", lambda text: events.append(json.loads(text)))
        await caller.say(Audio(server.engines.asr.speech("Count."), RATE))
        assert await caller.first_sound(caller.now, 30)
        await caller.wait(1.5)
        await caller.say(Audio(server.engines.asr.speech("Stop."), RATE))
        assert await caller.until(lambda: of(events, "output_audio_buffer.stopped"), 30)
    texts = [utterance.text for utterance in caller.conversation.utterances.values()]
    assert (
        texts[::2] == ["Count.", "Stop."] and texts[3] == "Fine." and COUNT.startswith(texts[1]) and texts[1] != COUNT
    )
    buffer = [event["type"].split(".")[1] for event in events if event["type"].startswith("output_audio_buffer")]
    assert buffer == ["started", "cleared", "started", "stopped"] and not of(events, "output_audio.delta")
    assert all(SERVER_EVENT.validate_python(event) for event in events)
    await eventually(lambda: server.gateway.admission.calls == 0)


async def test_openais_sdk_posts_a_session_with_the_offer_and_hangs_up(start):
    server, threads = await start(api_key="key"), threading.enumerate()
    async with openai.AsyncOpenAI(api_key="key", base_url=f"{server.http}/v1") as sdk, offering() as (client, offer):
        answer = await sdk.realtime.calls.create(sdp=offer, session={"type": "realtime", "instructions": "Rhyme."})
        assert answer.response.status_code == 201
        assert set(re.findall(r"a=candidate:\S+ \d+ udp \d+ (\S+)", answer.text)) == {"127.0.0.1"}
        events = await accept(client, answer.text)
        assert events[0]["session"]["instructions"] == "Rhyme."
        call_id = answer.response.headers["location"].rpartition("/")[2]
        await sdk.realtime.calls.hangup(call_id)
        await client.peer.gone()
        with pytest.raises(openai.NotFoundError):
            await sdk.realtime.calls.hangup(call_id)
    await eventually(lambda: not [t for t in set(threading.enumerate()) - set(threads) if "decoder" in t.name])


async def test_push_to_talk_clears_an_unpaced_reply_and_the_history_keeps_what_was_played(start):
    server = await start()
    server.engines.llm.answer = lambda _: COUNT
    async with offering() as (client, offer):
        events = await accept(client, (await server.post(CALLS, headers=SDP, content=offer)).text)
        await client.send({"type": "session.update", "session": {"audio": {"input": {"turn_detection": None}}}})
        await client.send({"type": "conversation.item.create", "item": message("Count.")})
        await client.send({"type": "response.create"})
        await eventually(lambda: of(events, "response.done"))
        await client.send({"type": "output_audio_buffer.clear"})
        await client.send({"type": "conversation.item.retrieve", "item_id": of(events, "item.done")[-1]["item"]["id"]})
        await eventually(lambda: of(events, "retrieved"))
        assert of(events, "output_audio_buffer.cleared") and not of(events, "error")
        assert len(of(events, "retrieved")[0]["item"]["content"][0]["transcript"]) < len(COUNT)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda _: "",
        lambda _: "hello",
        lambda _: "\x00\xff" * 100,
        lambda offer: offer[: len(offer) // 3],
        lambda offer: offer.replace("opus/48000", "speex/8000"),
        lambda offer: re.sub(r"a=ice-pwd.*\n", "", offer),
        lambda offer: re.sub(r"a=fingerprint.*\n", "", offer),
        lambda offer: offer + offer[offer.index("m=") :] * 50,
    ],
)
async def test_a_malformed_offer_gets_400_and_holds_no_place(start, spoil):
    server = await start()
    async with offering() as (_, offer):
        answer = await server.post(CALLS, headers=SDP, content=spoil(offer))
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "invalid_offer")
    assert server.gateway.admission.calls == 0


async def test_a_bad_session_a_huge_body_and_a_full_server_are_refused(start):
    server = await start(max_calls=1)
    async with offering() as (_, offer):
        for session in ("[", '{"instructions": 7}'):
            parts = {"sdp": (None, offer), "session": (None, session)}
            assert (await server.post(CALLS, files=parts)).status_code == 400
    with contextlib.suppress(httpx2.TransportError):  # it may close before all is sent
        assert (await server.post(CALLS, headers=SDP, content=b"v" * (2 << 20))).status_code == 413
    async with server.dial():
        with pytest.raises(CallError, match="full"):
            async with dial(server.http + CALLS, None):
                pass


async def test_a_peer_that_never_connects_frees_its_place_and_leaves_no_recording(start, monkeypatch, tmp_path):
    monkeypatch.setattr(line, "CONNECT_S", 0.3)
    server = await start(record=tmp_path, record_all=True)
    async with offering() as (_, offer):
        assert (await server.post(CALLS, headers=SDP, content=offer)).status_code == 201
        await eventually(lambda: server.gateway.admission.calls == 0)
    assert not list(tmp_path.iterdir())


async def test_a_peer_that_vanishes_frees_its_place(start, monkeypatch):
    assert peer.SILENT_FOR_S + 3 * peer.CHECK_EVERY_S <= 15
    monkeypatch.setattr(peer, "SILENT_FOR_S", 2)
    server = await start()
    async with offering() as (client, offer):
        await accept(client, (await server.post(CALLS, headers=SDP, content=offer)).text)
        for protocol in client.peer._line.sender.transport.transport._connection._protocols:
            protocol.transport.sendto = lambda *_: None
        async with asyncio.timeout(20):  # well before ICE would notice
            while server.gateway.admission.calls:
                await asyncio.sleep(0.1)


async def test_an_event_too_long_for_the_channel_becomes_an_error(start):
    server = await start()
    async with offering() as (client, offer):
        small = re.sub(r"max-message-size:\d+", "max-message-size:2000", offer)
        events = await accept(client, (await server.post(CALLS, headers=SDP, content=small)).text)
        await client.send({"type": "session.update", "session": {"instructions": "x" * 3000}})
        await eventually(lambda: of(events, "error"))
        assert events[-1]["error"]["code"] == "event_too_long"


async def test_audio_that_waits_is_limited_by_its_length_and_not_by_its_packets():
    waiting = line.Line([])
    waiting._listening = True
    for _ in range(100):
        waiting._on_audio(Audio.silence(0.5, 8000))
    assert not waiting.ended.is_set()
    for _ in range(30):
        waiting._on_audio(Audio.silence(0.5, 8000))
    assert waiting.ended.is_set()
    await waiting.close()


async def test_an_offer_cannot_aim_the_servers_checks_at_its_own_machine_or_link():
    hosts = ["127.0.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "169.254.0.9", "224.0.0.9", "a.local", "192.0.2.7"]
    candidates = "".join(f"a=candidate:1 1 udp 1 {host} 5000 typ host\r\n" for host in hosts)
    async with offering() as (_, offer):  # it is only read; nothing is sent
        kept = checked(offer + candidates, reaches_out=True).sdp
    assert re.findall(r"a=candidate:\S+ \d+ udp \d+ (\S+)", kept) == ["192.0.2.7"]


async def test_replies_that_are_asked_for_faster_than_they_play_do_not_pile_up(start, monkeypatch):
    monkeypatch.setattr(output_buffer, "MAX_WAITING", 1)
    server = await start()
    server.engines.llm.answer = lambda _: COUNT * 5
    async with offering() as (client, offer):
        events = await accept(client, (await server.post(CALLS, headers=SDP, content=offer)).text)
        await client.send({"type": "session.update", "session": {"audio": {"input": {"turn_detection": None}}}})
        await client.send({"type": "conversation.item.create", "item": message("Count.")})
        await client.send({"type": "response.create"})
        await eventually(lambda: of(events, "response.done"))
        await client.send({"type": "response.create"})
        await eventually(lambda: of(events, "response.done")[1:])
    (cleared,) = of(events, "output_audio_buffer.cleared")
    assert cleared["response_id"] == of(events, "response.done")[0]["response"]["id"]


async def test_a_stopping_server_ends_its_calls(start):
    server = await start()
    async with offering() as (client, offer):
        await accept(client, (await server.post(CALLS, headers=SDP, content=offer)).text)
        server.gateway._webrtc.stopping.set()
        await eventually(lambda: server.gateway.admission.calls == 0)
