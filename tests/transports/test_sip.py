"""SIP on loopback, against a mock of the far end, with scripted engines."""

import asyncio
import hashlib
import random
import re
import socket
import struct

import httpx2
import pytest

from antiphon.audio import Audio
from antiphon.clients.caller import calling
from antiphon.clients.dialling import dial
from antiphon.errors import CallError, InputError
from antiphon.server import transport
from antiphon.server.app import Gateway
from antiphon.server.phone import leg
from antiphon.settings import Settings
from antiphon.sip import endpoint, inflow, registration, transactions
from tests.scenes import COUNT
from tests.scripted import RATE
from tests.servers import eventually
from tests.transports.lines import spoken
from tests.transports.sip_peer import KEYS_TYPE, exchange, phone, port, rtp

CHALLENGE = 'Digest realm="pbx", nonce="n0nce", qop="auth"'
REFER_EVENT = ["Event: refer", "Content-Type: message/sipfrag"]


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(transactions, "FIRST_REPEAT_S", 0.1)
    monkeypatch.setattr(transport, "GOODBYE_S", 0.1)
    monkeypatch.setattr(registration, "LEAVING_S", 0.1)


@pytest.fixture
async def pbx(start):
    return await exchange(start)


@pytest.fixture
async def far(pbx):
    async with phone(pbx) as far:
        yield far


async def connected(pbx, far, *how):
    response = await far.invite(*how)
    assert response.kind == 200
    await eventually(lambda: pbx.calls)
    return response


def proves_password(request, header, password):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    got = {name: value.strip('"') for name, value in re.findall(r'(\w+)=("[^"]*"|[^,]*)', request[header])}
    target = md5(request.kind, request.first.split()[1])
    return got["response"] == md5(md5("300", "pbx", password), "n0nce", got["nc"], got["cnonce"], "auth", target)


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


# Bad input


async def test_what_cannot_be_served_is_refused_with_its_status(start):
    pbx = await exchange(start, max_calls=1)
    async with phone(pbx) as far, phone(pbx) as late:
        for offer in (far.sdp("18"), far.sdp(protocol="RTP/SAVP"), far.sdp(port=70000), "v=0\r\nm=audio x y z"):
            assert (await far.invite(offer)).kind == 488
        assert (await far.invite(None, ["Require: 100rel"]))["Unsupported"] == "100rel"
        assert "INVITE" in (await far.ask("OPTIONS"))["Allow"] and (await far.ask("REGISTER")).kind == 405
        await connected(pbx, far)
        assert (await late.invite()).kind == 486
        late.call_id, late.them = far.call_id, far.them
        assert (await late.ask("BYE")).kind == 481 and pbx.admission.calls == 1
    assert pbx.refusals == ["sip_codec"] * 4 + ["server_full"]


async def test_only_peers_may_call(start):
    pbx = await exchange(start, phone_peer=["127.0.0.1"])
    async with phone(pbx, "127.0.0.2") as stranger:
        stranger.request("INVITE", stranger.sdp())
        await eventually(lambda: pbx.refusals)
        assert pbx.refusals == ["sip_stranger"] and pbx.idle and stranger.sip.inbox.empty()


async def test_garbled_messages_and_packets_are_counted_and_harm_no_call(pbx, far, monkeypatch):
    await connected(pbx, far)
    rng = random.Random(0)
    async with phone(pbx) as other:
        options = other.request("OPTIONS")
        await other.expect(200)
        for bad in (b"\r\n\r\n", b"\xff" * 40, options + b"x" * 20000, options.replace(b"1 OPTIONS", b"one OPTIONS")):
            other.send(bad)
        await other.expect(400)
        assert pbx.refusals == ["sip_malformed"] * 3
        for packet in (b"\x80", rtp(KEYS_TYPE, 1, 1, b"x"), rtp(0, 1, 1, bytes(5000))):
            far.audio.transport.sendto(packet, far.audio_to)
        await eventually(lambda: pbx.refusals[3:] == ["rtp_malformed"] * 3)
        invite = other.request("INVITE", other.sdp())
        for turn in range(300):
            garbled = bytearray(invite.replace(other.call_id.encode(), b"%016d" % turn))
            for _ in range(rng.randint(1, 6)):
                garbled[rng.randrange(len(garbled))] = rng.choice(b'\0\xff\r\n <>";:,=/-9')
            other.send(garbled)
            far.audio.transport.sendto(bytes([0x80 | rng.getrandbits(6), 13]) + rng.randbytes(turn % 40), far.audio_to)
            await asyncio.sleep(0.001)
    monkeypatch.setattr(endpoint, "MAX_REMEMBERED", 0)
    async with phone(pbx) as late:
        assert (await late.invite()).kind == 503 and pbx.refusals[-1] == "sip_flood"
    await far.stream(spoken(pbx.engines, "Still here."))
    await far.hear(0.3)
    assert pbx.said[0] == "Still here." and (await far.ask("BYE")).kind == 200


async def test_rtp_latches_to_the_peers_real_port_and_never_to_a_stranger(pbx, far):
    async with port() as described, port() as neighbour, port("127.0.0.2") as stranger:
        await connected(pbx, far, far.sdp(port=described.port))
        await described.inbox.get()
        stranger.transport.sendto(rtp(0, 1, 1, bytes(160)), far.audio_to)
        await far.stream(spoken(pbx.engines, "Behind NAT."))
        neighbour.transport.sendto(rtp(0, 1, 1, bytes(160), source=8), far.audio_to)
        await far.hear(0.3)
        assert pbx.refusals == ["rtp_stranger"] * 2 and stranger.inbox.empty() and neighbour.inbox.empty()


@pytest.mark.parametrize(
    "setting",
    [
        {"sip": "5060"},
        {"rtp_ports": "10001-10002"},
        {"rtp_ports": "many"},
        {"sip_advertise": "a b"},
        {"sip_register": "sip:127.0.0.1"},
        {"sip_register": "sip:300:secret@127.0.0.1"},
    ],
)
async def test_a_bad_setting_is_named(start, setting):
    with pytest.raises(InputError, match=f"--{next(iter(setting)).replace('_', '-')}") as caught:
        await start(**{"sip": "127.0.0.1:0"} | setting)
    assert "secret" not in str(caught.value)


async def test_a_taken_port_is_named(start, pbx):
    with pytest.raises(InputError, match="in use"):
        await start(sip=f"127.0.0.1:{pbx.endpoint.address[1]}")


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


# Placing and registering


async def test_a_placed_call_greets_only_once_answered_and_is_hung_up_by_its_id(start):
    pbx = await exchange(start, greeting="Good day.", api_key="key")
    async with phone() as far:
        order = {"to": far.address, "session": {"instructions": "Rhyme."}}
        placing = asyncio.create_task(pbx.server.post("/sip/calls", "key", json=order))
        invite = await far.expect("INVITE")
        await far.expect("INVITE", repeats=True)
        far.respond(invite, 183, far.sdp())
        await asyncio.sleep(0.3)
        assert not pbx.calls and far.audio.inbox.empty()
        routes = "Record-Route: <sip:far.invalid;lr>, <sip:near.invalid;lr>"
        answer = far.respond(invite, 200, far.sdp(), ["Contact: <sip:desk@far.invalid>", routes])
        ack = await far.expect("ACK")
        assert (ack.first.split()[1], ack["Route"], ack["CSeq"]) == (
            "sip:desk@far.invalid",
            "<sip:near.invalid;lr>",
            "1 ACK",
        )
        far.send(answer)
        await far.expect("ACK", repeats=True)
        await far.hear(0.3)
        placed, far.audio_to = await placing, ("127.0.0.1", invite.audio_port)
        assert placed.status_code == 201 and placed.json() == {"id": pbx.calls[0].id}
        await far.stream(spoken(pbx.engines, "Who is it?"))
        await eventually(lambda: pbx.engines.llm.prompts)
        assert pbx.engines.llm.prompts[0][0][1].startswith("Rhyme.") and pbx.calls[0].details["to"] == "+15550100"
        hangup = f"{placed.headers['Location']}/hangup"
        assert [(await pbx.server.post(hangup, key)).status_code for key in (None, "key", "key")] == [401, 200, 404]
        far.respond(await far.expect("BYE"), 200)
        await eventually(lambda: pbx.idle)


async def test_calls_are_placed_only_by_the_operator_and_only_to_peers(start):
    pbx = await exchange(start, api_key="key", phone_peer=["127.0.0.1"])
    secret = (await pbx.server.post("/v1/realtime/client_secrets", "key")).json()["value"]
    async with phone() as far, phone(host="127.0.0.2") as stranger:
        for key, order, status in [
            (secret, {"to": far.address}, 401),
            ("key", {"to": f"sip:a@127.0.0.2:{stranger.sip.port}"}, 403),
            ("key", {"to": f"{far.address}\r\nX: y"}, 400),
            ("key", {"to": far.address, "session": {"audio": 3}}, 400),
            ("key", {}, 400),
        ]:
            assert (await pbx.server.post("/sip/calls", key, json=order)).status_code == status
        assert far.sip.inbox.empty() and stranger.sip.inbox.empty()
        placing = asyncio.create_task(pbx.server.post("/sip/calls", "key", json={"to": far.address}))
        far.respond(invite := await far.expect("INVITE"), 486)
        assert (await far.expect("ACK"))["Via"] == invite["Via"]
        assert (await placing).status_code == 502 and "busy" in (await placing).text
        await eventually(lambda: pbx.idle)


async def test_no_call_is_placed_while_the_engines_load():
    app = httpx2.ASGITransport(Gateway(Settings(sip="127.0.0.1:0")).app)
    async with httpx2.AsyncClient(transport=app, base_url="http://127.0.0.1") as client, phone() as far:
        answer = await client.post("/sip/calls", json={"to": far.address})
    assert (answer.status_code, answer.json()["error"]["code"]) == (503, "not_ready")


@pytest.mark.parametrize("status", [487, 200])
async def test_giving_up_cancels_the_ringing_even_if_it_is_answered_just_then(pbx, far, status):
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
        placing = asyncio.create_task(client.post(f"{pbx.server.http}/sip/calls", json={"to": far.address}))
        far.respond(invite := await far.expect("INVITE"), 180)
        placing.cancel()
        await asyncio.wait([placing])
    far.respond(cancel := await far.expect("CANCEL"), 200)
    assert cancel["Via"] == invite["Via"]
    far.respond(invite, status, far.sdp() * (status == 200))
    await far.expect("ACK")
    if status == 200:
        far.respond(await far.expect("BYE"), 200)
    await eventually(lambda: pbx.idle)
    assert not pbx.calls


async def test_it_registers_with_a_digest_renews_and_takes_and_places_calls_there(start):
    async with phone() as registrar:
        domain = f"127.0.0.1:{registrar.sip.port}"
        pbx = await exchange(start, sip_register=f"sip:300@{domain}", sip_password="pw", phone_peer=["127.0.0.9"])
        registrar.respond(await registrar.expect("REGISTER"), 423, headers=["Min-Expires: 600"])
        for granted in (2, 600):
            registrar.respond(await registrar.expect("REGISTER"), 401, headers=[f"WWW-Authenticate: {CHALLENGE}"])
            request = await registrar.expect("REGISTER")
            assert proves_password(request, "Authorization", "pw") and request["Expires"] == "600"
            contacts = f"Contact: <sip:300@other.invalid>;expires=3000, {request['Contact']};expires={granted}"
            registrar.respond(request, 200, headers=[contacts])
        await connected(pbx, registrar)
        assert (await registrar.ask("BYE")).kind == 200

        placing = asyncio.create_task(pbx.server.post("/sip/calls", json={"to": f"sip:555@{domain}"}))
        registrar.respond(await registrar.expect("INVITE"), 407, headers=[f"Proxy-Authenticate: {CHALLENGE}"])
        await registrar.expect("ACK")
        registrar.respond(invite := await registrar.expect("INVITE"), 200, registrar.sdp())
        assert proves_password(invite, "Proxy-Authorization", "pw") and f"<sip:300@{domain}>" in invite["From"]
        assert (await registrar.expect("ACK"))["CSeq"] == "2 ACK" and (await placing).status_code == 201


async def test_a_wrong_password_is_logged_once_and_tried_again_and_leaving_unregisters(pbx, far, monkeypatch):
    monkeypatch.setattr(registration, "RETRY_S", 0.01)
    complaints = []
    monkeypatch.setattr(registration.log, "warning", lambda text, *values: complaints.append(text % values))
    account = registration.Uri.parse(f"sip:300@127.0.0.1:{far.sip.port}")
    kept = registration.Registration(pbx.endpoint, account, "wrong")
    async with kept.kept():
        for _ in range(4):
            far.respond(await far.expect("REGISTER"), 401, headers=[f"WWW-Authenticate: {CHALLENGE}"])
        far.respond(await far.expect("REGISTER"), 200)
        await eventually(lambda: kept.registered)
    assert (await far.expect("REGISTER"))["Expires"] == "0"
    assert len(complaints) == 1 and "--sip-password" in complaints[0] and "wrong" not in complaints[0]
