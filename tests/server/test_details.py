"""What hooks can trust of `call.details`."""

from websockets.asyncio.client import connect

from antiphon.clients.dialling import dial
from tests.servers import eventually
from tests.transports.lines import answered_calls

POSING = "?transport=sip&from=%2B15550100&to=200&name=Ada"


async def test_a_client_cannot_pose_as_a_phone_call(start):
    server = await start()
    calls = answered_calls(server)
    async with connect(server.url + POSING, proxy=None):
        await eventually(lambda: calls)
    async with dial(f"{server.http}/v1/realtime/calls{POSING}", None):
        await eventually(lambda: calls[1:])
    for call, transport in zip(calls, ["websocket", "webrtc"], strict=True):
        assert (call.details["transport"], call.details["name"]) == (transport, "Ada")
        assert not {"from", "to"} & call.details.keys()
