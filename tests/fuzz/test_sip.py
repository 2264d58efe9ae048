"""No datagram raises an error in a SIP endpoint or its call. Nothing is sent: lists stand in for the sockets."""

import asyncio
import contextlib
import struct
from types import SimpleNamespace

import pytest
from hypothesis import strategies as st

from antiphon.sip import inflow, sdp
from antiphon.sip.answering import IncomingCall
from antiphon.sip.endpoint import Endpoint
from antiphon.sip.media import MAX_PAYLOAD, Media
from antiphon.sip.uris import user_of
from tests.fuzz.spoiling import fuzz, garbled, garbled_text
from tests.transports.sip_peer import KEYS_TYPE, Phone, rtp

pytestmark = pytest.mark.looptime

PEER, TAG = ("127.0.0.1", 5070), "ours"
PORT = SimpleNamespace(port=PEER[1], transport=SimpleNamespace(sendto=lambda *_: None))
FAR = Phone(PORT, PORT, None)
FAR.call_id, FAR.me = "call", f'"A" <{FAR.address}>;tag=far'
INVITE = FAR.request("INVITE", FAR.sdp(), ["Record-Route: <sip:near.invalid;lr>"])
FAR.them += f";tag={TAG}"
LATER = [
    FAR.request("ACK"),
    FAR.request("INVITE", FAR.sdp("8", "sendonly")),
    FAR.request("INFO", "Signal=5\r\n", ["Content-Type: application/dtmf-relay"]),
    FAR.request("NOTIFY", "SIP/2.0 200 OK\r\n", ["Event: refer;id=1"]),
    FAR.request("BYE"),
    FAR.request("BYE").replace(b"BYE sip:200@127.0.0.1 SIP/2.0", b"SIP/2.0 200 OK"),
]
PACKETS = st.builds(
    rtp,
    st.sampled_from([0, 8, 9, 13, KEYS_TYPE]),
    st.integers(-3, 8),
    st.integers(-4000, 8000),
    st.binary(max_size=8) | st.sampled_from([bytes(160), b"\x7f" * MAX_PAYLOAD]),
    st.integers(7, 8),
) | garbled(
    rtp(0, 1, 160, b"abcd"), b"\xb1" + rtp(KEYS_TYPE, 2, 0, bytes(4) + struct.pack("!HH", 0xBEDE, 1) + b"\1" * 9)[1:]
)


@fuzz(100, st.tuples(garbled(INVITE)) | st.lists(garbled(*LATER), max_size=4).map(lambda later: (INVITE, *later)))
async def test_messages(datagrams):
    def on_invite(invite):
        invite.tag = TAG
        call = IncomingCall(endpoint, invite, None)
        call._describer = sdp.Describer(endpoint.address)
        assert user_of(call.dialog.remote_uri) in call.dialog.remote_uri
        try:
            call._accept(invite)
            call.dialog.confirm()
        except sdp.Unacceptable:
            call.reject(488)

    endpoint, sent = Endpoint(lambda _: True, on_invite, lambda _: None), []
    endpoint.address = "127.0.0.1", 5060
    endpoint._socket = SimpleNamespace(is_closing=lambda: False, sendto=lambda *datagram: sent.append(datagram))
    for datagram in datagrams:
        endpoint._receive(datagram, PEER)
    for call in list(endpoint.calls.values()):
        await call.hang_up()
    await asyncio.sleep(70)
    assert all(data.startswith((b"SIP/2.0 ", b"BYE ")) and to == PEER for data, to in sent)
    assert not (endpoint.incoming or endpoint.outgoing or endpoint.calls)


@fuzz(60, garbled_text(FAR.sdp(f"18 8 0 {KEYS_TYPE}") + "m=video 5 RTP/AVP 31\r\nb=AS:64\r\n"))
async def test_the_answer_to_any_offer_is_one_that_we_would_take(text):
    try:
        offer = sdp.read(SimpleNamespace(text=text), PEER[0])
    except sdp.Unacceptable:
        return
    answer = sdp.Describer(PEER).answer(offer, offer.codecs[0])
    assert sdp.read(SimpleNamespace(text=answer), PEER[0]).codecs[0] == offer.codecs[0]


@fuzz(50, st.lists(st.tuples(PACKETS, st.sampled_from([0, 0.02, 0.1])), max_size=12))
async def test_packets_give_little_more_audio_than_they_and_the_clock_account_for(packets):
    heard = []
    with contextlib.closing(Media(PEER[0], lambda _: None)) as media:
        media.agree(sdp.read(SimpleNamespace(text=FAR.sdp()), PEER[0]))
        media.listen(heard.append, lambda _: None)
        for packet, wait_s in packets:
            media._receive(packet, PEER)
            await asyncio.sleep(wait_s)
    allowed_s = sum(len(packet) / sdp.CLOCK + wait_s + inflow.LONGEST_GAP_S for packet, wait_s in packets)
    assert sum(audio.seconds for audio in heard) <= allowed_s
