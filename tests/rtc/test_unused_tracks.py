from aiortc import RTCSessionDescription
from aiortc.sdp import SessionDescription

from antiphon.rtc.peer import LOOPBACK, Peer


async def test_tracks_that_nobody_would_read_are_declined():
    caller, server = Peer([], print), Peer([], print)
    try:
        for kind in "video", "audio":
            caller.connection.addTransceiver(kind)
        offer = (await caller.describe([LOOPBACK])).replace("a=inactive", "a=sendrecv")
        await server.connection.setRemoteDescription(RTCSessionDescription(offer, "offer"))
        answer = SessionDescription.parse(await server.describe([LOOPBACK]))
        assert [line.direction for line in answer.media] == ["sendrecv", "inactive", "inactive"]
    finally:
        await caller.close()
        await server.close()
