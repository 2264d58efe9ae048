"""SIP callers, packets and settings that cannot be served."""

import asyncio
import random

import pytest

from antiphon.errors import InputError
from antiphon.sip import endpoint
from tests.servers import eventually
from tests.transports.lines import spoken
from tests.transports.sip_peer import KEYS_TYPE, connected, exchange, phone, port, rtp

pytestmark = pytest.mark.usefixtures("brisk_sip")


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
