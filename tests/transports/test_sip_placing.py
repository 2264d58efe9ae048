"""SIP calls that the server places, and its registration."""

import asyncio
import hashlib
import re

import httpx2
import pytest

from antiphon.server.app import Gateway
from antiphon.settings import Settings
from antiphon.sip import registration
from tests.servers import eventually
from tests.transports.lines import spoken
from tests.transports.sip_peer import connected, exchange, phone

pytestmark = pytest.mark.usefixtures("brisk_sip")

CHALLENGE = 'Digest realm="pbx", nonce="n0nce", qop="auth"'


def proves_password(request, header, password):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    got = {name: value.strip('"') for name, value in re.findall(r'(\w+)=("[^"]*"|[^,]*)', request[header])}
    target = md5(request.kind, request.first.split()[1])
    return got["response"] == md5(md5("300", "pbx", password), "n0nce", got["nc"], got["cnonce"], "auth", target)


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
