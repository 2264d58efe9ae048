"""SIP on loopback, against a mock of the far end, with scripted engines."""

import asyncio
import re
import socket
import struct

import pytest

from antiphon.audio import Audio
from antiphon.clients.caller import calling
from antiphon.clients.dialling import dial
from antiphon.errors import CallError
from antiphon.server.phone import leg
from antiphon.sip import inflow, transactions
from tests.scenes import COUNT
from tests.scripted import RATE
from tests.servers import eventually
from tests.transports.lines import spoken
from tests.transports.sip_peer import KEYS_TYPE, connected, exchange, phone

pytestmark = pytest.mark.usefixtures("brisk_sip")

REFER_EVENT = ["Event: refer", "Content-Type: message/sipfrag"]


# Answering


@pytest.mark.parametrize("codec", ["pcmu", "pcma", "g722"])
async def test_the_client_has_a_spoken_turn_and_keys_go_both_ways(pbx, codec):
    pbx.engines.llm.answer = lambda text: "Fine."
    async with dial(f"{pbx.transport.address}?codec={codec}", None) as line, calling(line, {}) as caller:
        await caller.say(Audio(pbx.engines.asr.speech("How now?"), RATE))
        assert await caller.first_sound(caller.now, 20)
        pbx.calls[0].press("11#")
        line.call.press("7#")
        assert await caller.until(lambda: line.keys == "11#" and "(On the keypad) 7#" in pbx.said, 20)
        assert pbx.said[0] == "How now?" and line.call.media.rate == (16000 if codec == "g722" else 8000)
    await eventually(lambda: pbx.idle)


async def test_the_client_says_why_a_call_failed_or_ended(start):
    pbx = await exchange(start, max_calls=1)
    async with dial(pbx.transport.address, None) as line:
        with pytest.raises(CallError, match="busy"):
            await dial(pbx.transport.address, None).__aenter__()
        pbx.calls[0].hang_up()
        with pytest.raises(CallError, match="hung up"):
            await line.receive()
    for url in ("sip:", "sip:a@127.0.0.1:0", "sip:a@127.0.0.1?codec=opus"):
        with pytest.raises(CallError, match="sip:"):
            await dial(url, None).__aenter__()


async def test_a_peer_with_30_ms_packets_that_suppresses_silence_is_answered(pbx, far):
    far.law = 8
    answer = await connected(pbx, far, far.sdp(f"18 8 0 {KEYS_TYPE}") + "m=video 5 RTP/AVP 31\r\n")
    assert f"RTP/AVP 8 {KEYS_TYPE}\r\n" in answer.body and answer.body.endswith("m=video 0 RTP/AVP 31\r\n")
    await far.stream(spoken(pbx.engines, "Hello there."), 240)
    await far.hear(0.3)
    assert pbx.said[0] == "Hello there." and "+15550100" in pbx.engines.llm.prompts[0][0][1]
    assert pbx.calls[0].details == {"transport": "sip", "from": "+15550100", "to": "200"}


async def test_an_invite_with_no_offer_gets_one_and_the_ack_answers(start):
    pbx = await exchange(start, greeting="Good day.")
    async with phone(pbx) as far:
        far.law = 8
        assert "RTP/AVP 9 0 8 101" in (await connected(pbx, far, "", (), far.sdp("8"))).body
        await far.hear(0.3)
        await far.invite("", (), far.sdp("18"))
        await far.expect("BYE")


async def test_repeats_make_one_call_and_get_the_same_answers(pbx, far):
    invite = far.request("INVITE", far.sdp())
    far.send(invite)
    answers = [await far.expect(200, repeats=True) for _ in range(3)]
    assert len({answer["To"] + answer.body for answer in answers}) == 1 and pbx.admission.calls == 1
    assert not pbx.calls and far.audio.inbox.empty()
    far.them = answers[0]["To"]
    far.request("ACK")
    bye = far.request("BYE")
    await far.expect(200)
    await eventually(lambda: pbx.idle)
    far.sip.drain()
    far.send(bye)
    assert (await far.expect(200, repeats=True))["CSeq"] == "2 BYE"
    assert (await far.ask("BYE")).kind == 481


async def test_a_call_with_no_ack_is_hung_up(pbx, far, monkeypatch):
    monkeypatch.setattr(transactions, "TIMEOUT_S", 0.3)
    assert (await far.ask("INVITE", far.sdp())).kind == 200
    await far.expect("BYE")
    await eventually(lambda: pbx.idle)
    assert not pbx.calls


async def test_cancel_ends_a_call_that_waits_for_its_engines(pbx, far):
    lease, loaded = pbx.admission.pool.lease, asyncio.Event()

    async def slow(order):
        await loaded.wait()
        return await lease(order)

    pbx.admission.pool.lease = slow
    assert (await far.ask("CANCEL")).kind == 481
    far.request("INVITE", far.sdp())
    assert [(await far.ask("CANCEL")).kind, (await far.next()).kind] == [200, 487]
    loaded.set()
    await eventually(lambda: pbx.idle)
    assert not pbx.calls


async def test_our_bye_follows_the_route_and_is_repeated_until_answered(pbx, far):
    routes = ["<sip:near.invalid;lr>", "<sip:far.invalid;lr>"]
    far.me = "<tel:+15550100>;tag=t"
    answer = await connected(pbx, far, None, [f"Record-Route: {', '.join(routes)}"])
    assert answer.all("Record-Route") == routes and pbx.calls[0].details["from"] == "+15550100"
    pbx.calls[0].hang_up()
    bye = await far.expect("BYE")
    assert (bye.first.split()[1], bye.all("Route"), bye["To"]) == (far.address, routes, far.me)
    assert (await far.expect("BYE", repeats=True))["Via"] == bye["Via"]
    far.respond(bye, 200)
    await eventually(lambda: pbx.idle and not pbx.endpoint.outgoing)


async def test_hold_stops_the_agent_and_the_call_resumes_with_another_codec(pbx, far):
    first = await connected(pbx, far)
    pbx.calls[0].say(COUNT)
    await far.hear(0.4)
    held = await far.invite(far.sdp(direction="sendonly"))
    assert "a=recvonly" in held.body and re.search(r"o=- \d+ 2 ", held.body) and held.audio_port == first.audio_port
    await eventually(lambda: pbx.said and pbx.calls[0].turns[0].interrupted)
    far.audio.drain()
    await far.stream(spoken(pbx.engines, "Hold music."))
    assert far.audio.inbox.empty()
    assert (await far.invite(far.sdp("18"))).kind == 488
    assert (await far.ask("UPDATE")).kind == 200
    far.law = 8
    assert "a=sendrecv" in (await far.invite(far.sdp("8"))).body
    await far.stream(spoken(pbx.engines, "Back again."))
    await far.hear(0.3)
    assert pbx.said[1] == "Back again."


async def test_keys_come_as_events_or_by_info(pbx, far):
    await connected(pbx, far)
    far.press(4), far.press(4), far.press(11)
    await eventually(lambda: "(On the keypad) 44#" in pbx.said)
    for signal in ("5", "10", "what", "#"):
        info = await far.ask("INFO", f"Signal={signal}\r\nDuration=100\r\n", ["Content-Type: application/dtmf-relay"])
        assert info.kind == 200
    await eventually(lambda: "(On the keypad) 5*#" in pbx.said)


async def test_keys_go_as_events_or_by_info_to_a_peer_that_has_none(pbx, far):
    await connected(pbx, far)
    pbx.calls[0].press("#")
    events = []
    while len(events) < 7:
        if (packet := await far.audio.inbox.get())[1] & 0x7F == KEYS_TYPE:
            events.append((packet[1] >> 7, packet[4:8], *struct.unpack("!BBH", packet[12:])))
    markers, timestamps, codes, flags, durations = zip(*events, strict=True)
    assert markers == (1, 0, 0, 0, 0, 0, 0) and len(set(timestamps)) == 1 and set(codes) == {11}
    assert [flag >> 7 for flag in flags] == [0, 0, 0, 0, 1, 1, 1] and durations == (160, 320, 480, 640, 800, 800, 800)
    await far.invite(far.sdp("0"))
    pbx.calls[0].press("12")
    for key in "12":
        far.respond(info := await far.expect("INFO"), 200)
        assert info.body.startswith(f"Signal={key}\r\n")


async def test_a_dead_line_is_hung_up(pbx, far, monkeypatch):
    monkeypatch.setattr(inflow, "LONGEST_FILL_S", 0.2)
    monkeypatch.setattr(leg, "DEAD_AFTER_S", 0.2)
    await connected(pbx, far)
    await far.expect("BYE")
    assert pbx.admission.calls == 0


async def test_a_stopping_server_says_bye(pbx, far):
    await connected(pbx, far)
    pbx.transport.stopping.set()
    await far.expect("BYE")


async def test_the_advertised_address_and_the_port_range_are_used(start):
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 19001))
        pbx = await exchange(start, sip_advertise="127.0.0.9:5999", rtp_ports="18999-19003")
        async with phone(pbx) as far, phone(pbx) as late:
            answer = await far.invite()
            assert "127.0.0.9:5999>" in answer["Contact"] and "c=IN IP4 127.0.0.9" in answer.body
            assert answer.audio_port == 19002
            assert (await late.invite()).kind == 503 and pbx.refusals == ["rtp_no_port"]


# Transfer


async def test_a_transfer_is_done_only_when_a_notify_says_so(pbx, far):
    await connected(pbx, far)
    pbx.calls[0].transfer("201")
    far.respond(refer := await far.expect("REFER"), 202)
    assert refer["Refer-To"] == f"<sip:201@127.0.0.1:{far.sip.port}>"
    assert (await far.ask("NOTIFY", "SIP/2.0 180 Ringing\r\n", REFER_EVENT)).kind == 200
    await far.stream(spoken(pbx.engines, "Waiting."))
    await far.hear(0.3)
    assert (await far.ask("NOTIFY", "SIP/2.0 200 OK\r\n", REFER_EVENT)).kind == 200
    await far.expect("BYE")


async def test_a_failed_transfer_leaves_the_call_up_and_a_target_cannot_add_headers(pbx, far):
    await connected(pbx, far)
    (call,) = pbx.endpoint.calls.values()
    for target in ("sip:a@b\r\nX: y", "sip:a@b?Replaces=x", "sip:a@b>;x=<y", "sip:a@b;method=BYE", "201\n", ""):
        with pytest.raises(CallError, match="must look like"):
            await call.transfer(target)
    transfer = asyncio.create_task(call.transfer("sip:desk@pbx.invalid"))
    far.respond(first := await far.expect("REFER"), 403)
    with pytest.raises(CallError, match="403"):
        await transfer
    transfer = asyncio.create_task(call.transfer("sip:desk@pbx.invalid"))
    far.respond(await far.expect("REFER"), 202)
    await far.ask("NOTIFY", "SIP/2.0 200 OK\r\n", [f"Event: refer;id={first['CSeq'].split()[0]}"])
    await far.ask("NOTIFY", "SIP/2.0 486 Busy Here\r\n", REFER_EVENT)
    with pytest.raises(CallError, match="486"):
        await transfer
    assert (await far.ask("BYE")).kind == 200
