import contextlib

import pytest
from websockets.asyncio.server import serve

from antiphon.clients.websocket import dial
from antiphon.errors import CallError


@contextlib.asynccontextmanager
async def server(refusal=401):
    def check_key(socket, request):
        return None if request.headers.get("Authorization") == "Bearer right" else socket.respond(refusal, "No")

    async def greet(socket):
        await socket.send('{"type": "session.created"}')
        await socket.close(1001, "Shutting down")

    async with serve(greet, "127.0.0.1", 0, process_request=check_key) as listener:
        yield f"ws://127.0.0.1:{listener.sockets[0].getsockname()[1]}/v1/realtime?token=secret"


async def failure(url, key=None):
    with pytest.raises(CallError) as raised:
        async with dial(url, key):
            pass
    assert "secret" not in str(raised.value)
    return str(raised.value)


async def test_the_key_is_sent_and_a_close_is_reported_on_receiving():
    async with server() as url, dial(url, "right") as connection:
        assert (await connection.receive()).type == "session.created"
        with pytest.raises(CallError, match=r"dropped: .*Shutting down"):
            await connection.receive()
        await connection.send({"type": "response.cancel"})


@pytest.mark.parametrize(("status", "cause"), [(401, "API key"), (403, "denied"), (503, "full"), (502, "Bad Gateway")])
async def test_a_refused_handshake_names_its_cause(status, cause):
    async with server(status) as url:
        message = await failure(url, "wrong")
    assert f"HTTP {status}" in message
    assert cause in message


async def test_a_server_that_is_gone_cannot_be_reached():
    async with server() as url:
        pass
    assert (await failure(url)).startswith("cannot reach 127.0.0.1:")


async def test_a_mistyped_url_or_key_is_explained():
    async with server() as url:
        assert "ws://HOST:PORT" in await failure(url.replace("ws:", "http:"))
        assert "API key has characters" in await failure(url, "secret\n")
