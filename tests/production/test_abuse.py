"""Clients that stall or flood a real socket, while another call goes on."""

import asyncio
import contextlib
import json
import socket
import sys

import pytest
from websockets.exceptions import ConnectionClosed

from antiphon.engines.kind import Kind, Spec
from antiphon.server import bodies, sockets, websocket
from antiphon.server.client_secrets import ClientSecrets
from antiphon.server.invitation import invitation
from antiphon.server.page import reports
from antiphon.settings import Settings
from tests import scripted
from tests.production.gateways import KEY, answers
from tests.servers import eventually

HEAD = b"POST /v1/realtime/calls HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
async def server(start, monkeypatch):
    monkeypatch.setattr(sockets, "PATIENCE_S", 0.3)
    server = await start()
    async with server.dial() as other:
        yield server
        assert await answers(other)


@contextlib.asynccontextmanager
async def sent(server, data):
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    with contextlib.closing(writer):
        writer.write(data)
        yield reader


async def said_before_closing(reader):
    with contextlib.suppress(ConnectionError):
        return await asyncio.wait_for(reader.read(), 20)
    return b""


def empty_frame(first_byte):
    return bytes([first_byte, 0x80, 0, 0, 0, 0])


@pytest.mark.parametrize("data", [b"", HEAD, HEAD + b"a:b\n" * 300 + b"\r\n"], ids=["silent", "unfinished", "long"])
async def test_a_connection_with_no_proper_request_is_closed(server, data):
    async with sent(server, data) as reader:
        assert await said_before_closing(reader) == b""


async def test_a_body_that_never_comes_gets_408(server, monkeypatch):
    monkeypatch.setattr(bodies, "WITHIN_S", 0.1)
    async with sent(server, HEAD + b"Content-Length: 9\r\n\r\nv") as reader:
        assert b" 408 " in await said_before_closing(reader)


async def test_idle_connections_make_room_for_a_call(start, monkeypatch):
    monkeypatch.setattr(sockets, "MAX_CONNECTIONS", 2)
    monkeypatch.setattr(sockets, "PATIENCE_S", 60)
    server = await start()
    async with sent(server, b"") as oldest, sent(server, b""):
        assert await server.admission() == "session.created"
        assert await said_before_closing(oldest) == b""


@pytest.mark.parametrize(("first", "rest"), [(0x81, 0x81), (0x01, 0x00), (0x89, 0x89)], ids=["texts", "parts", "pings"])
async def test_a_flood_of_empty_frames_is_cut_off(server, first, rest):
    async with server.dial(max_queue=None) as call:
        call.transport.write(empty_frame(first) + empty_frame(rest) * 5000)
        await asyncio.wait_for(call.wait_closed(), 10)
    await eventually(lambda: server.gateway.admission.calls == 1)


async def test_the_socket_of_a_client_that_never_reads_is_let_go(server, monkeypatch):
    monkeypatch.setattr(websocket, "MAX_UNSENT_BYTES", 8 << 20)
    lost, lose = [], sockets.WebSocket.connection_lost
    monkeypatch.setattr(sockets.WebSocket, "connection_lost", lambda *given: lost.append(lose(*given)))
    async with server.dial() as call:
        call.transport.pause_reading()
        for session in [{"instructions": "x" * 100_000}, *[{}] * 300]:
            await call.send(json.dumps({"type": "session.update", "session": session}))
        await eventually(lambda: lost and server.gateway.admission.calls == 1)
        call.transport.abort()


async def test_a_call_that_is_too_long_is_told_so_and_closed(start):
    kinds = []
    async with (await start(max_call_s=0.05)).dial() as call:
        with pytest.raises(ConnectionClosed, match=r"1000 .* session_expired"):
            while True:
                kinds.append(json.loads(await call.recv())["type"])
    assert kinds == ["session.created", "error"]


async def test_the_socket_is_read_while_an_engine_loads(start):
    loading = asyncio.Event()

    async def never(site):
        loading.set()
        await asyncio.Future()

    server = await start([Spec("llm", Kind("slow", never), "slow"), scripted.spec("llm", "wise", scripted.Mind())])
    async with server.dial() as call:
        await call.send(json.dumps({"type": "session.update", "session": {"model": "slow"}}))
        await loading.wait()
        for _ in range(3):
            await call.send(json.dumps({"type": "input_audio_buffer.clear"}))
            await asyncio.wait_for(await call.ping(), 10)
    await eventually(lambda: server.gateway.admission.calls == 0)


async def test_the_page_learns_why_it_was_refused_and_is_counted_once(start):
    server = await start(max_calls=1)
    assert (await server.post("/page/admission")).status_code == 204
    async with server.dial():
        assert await server.admission() == (503, "server_full")
        assert (await server.post("/page/admission")).json()["error"]["code"] == "server_full"
    assert b'refusals_total{reason="server_full"} 1.0' in server.gateway._series.render()[0]


def test_the_link_for_a_log_holds_no_secret():
    settings = Settings(api_key=KEY, public_url="https://voice.example")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        text = invitation(settings, listener, ClientSecrets(KEY), signs_in=False)
    assert text.endswith(" https://voice.example/") and "\n" not in text


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files in memory")
async def test_a_report_is_made_off_the_disk_and_offline(start, monkeypatch):
    seen = {}

    async def spawn(*command, cwd, env, **_):
        seen.update({path.name: str(path.resolve()) for path in cwd.iterdir()}, offline=env["HF_HUB_OFFLINE"])
        raise TimeoutError

    monkeypatch.setattr(reports.asyncio, "create_subprocess_exec", spawn)
    await (await start()).post("/page/report?quality=true", files={"timeline": "{}", "audio": bytes(400)})
    assert seen.pop("offline") == "1" and len(seen) == 3 and all(place.startswith("/memfd:") for place in seen.values())
