"""A server that is told to stop."""

import asyncio
import contextlib
import re
import signal
import sys
from pathlib import Path

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from antiphon.clients.dialling import dial
from antiphon.dialogue.program import Program
from antiphon.errors import CallError
from antiphon.server import app, serving
from antiphon.settings import Settings
from tests import scripted
from tests.production.gateways import answers
from tests.servers import eventually
from tests.transports.mosquitto import Mosquitto, needs_mosquitto
from tests.transports.sip_peer import exchange, phone

TOKEN = "token"
SERVER = """
import antiphon, antiphon.server.app, antiphon.server.serving
from tests import scripted
antiphon.server.app.Pool = lambda *_: scripted.pool(scripted.engines())
antiphon.server.serving.fetch = lambda *_: None
agent = antiphon.Agent(port=0)
agent.on_end(lambda call: print("ended", flush=True))
agent.run()
"""


@needs_mosquitto
@pytest.mark.parametrize("why", ["server_full", "draining"])
async def test_every_transport_refuses_and_the_running_call_goes_on(start, tmp_path, monkeypatch, why):
    monkeypatch.setattr(app, "LAST_REQUESTS_S", 0)
    broker, refusals = Mosquitto(tmp_path), []
    await broker.start()
    with contextlib.ExitStack() as exits:
        async with broker.watched() as watcher:
            exits.callback(broker.stop)
            phones = {"sip": "127.0.0.1:0", "audiosocket": "127.0.0.1:0", "twilio_auth_token": TOKEN}
            server = await start(mqtt=broker.url, max_calls=1 if why == "server_full" else 9, **phones)
            monkeypatch.setattr("antiphon.server.mqtt.transport.log.disabled", True)  # the broker stops first
            await watcher.status_is(b"online")
            server.gateway.admission.count_refusal = refusals.append
            sip, audiosocket = (transport.address for transport in server.gateway.transports[:2])
            urls = [server.url, f"{server.http}/v1/realtime/calls", sip, audiosocket, f"twilio+{server.http}"]
            async with server.dial() as running:
                if why == "draining":
                    draining = asyncio.create_task(server.gateway.drain())
                    await watcher.status_is(b"draining")
                for url in [*urls, broker.url]:
                    with pytest.raises(CallError):
                        async with dial(url, TOKEN if "twilio" in url else None) as line:
                            await line.receive()
                assert refusals == [why] * 6 and await answers(running)
                assert why != "draining" or not draining.done()
            if why == "draining":
                await draining


async def test_sip_unregisters_and_fails_a_proxys_ping(start):
    async with phone() as registrar:
        pbx = await exchange(start, sip_register=f"sip:300@127.0.0.1:{registrar.sip.port}")
        registrar.respond(await registrar.expect("REGISTER"), 200)
        await eventually(lambda: pbx.transport.registration.registered)
        draining = asyncio.create_task(pbx.server.gateway.drain())
        registrar.respond(leaving := await registrar.expect("REGISTER"), 200)
        await draining
        async with phone(pbx) as proxy:
            assert (leaving["Expires"], (await proxy.ask("OPTIONS")).kind) == ("0", 503)
            assert (await proxy.invite()).kind == 503


async def test_a_call_that_outlasts_the_drain_is_ended_and_its_slow_hook_finishes(monkeypatch):
    monkeypatch.setattr(app, "Pool", lambda *_: scripted.pool(scripted.engines()))
    monkeypatch.setattr(app, "GOODBYE_S", 0)
    monkeypatch.setattr("gc.freeze", lambda: None)
    settings, ended = Settings(port=0, drain_s=0.05), []

    async def slow(call):
        await asyncio.sleep(0.5)
        ended.append(call.id)

    with serving.listen(settings) as listener:
        async with serving.serving(settings, listener, Program(on_end=[slow])) as gateway:
            call = await connect(serving.url_of(listener), proxy=None)
            await gateway.drain()
            assert gateway.admission.calls == 1
    await call.wait_closed()
    assert len(ended) == 1 and call.close_code == 1012


@pytest.mark.parametrize("then", [None, signal.SIGTERM])
async def test_sigterm_waits_for_the_call_unless_it_comes_twice(then):
    how = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT, "cwd": Path(__file__).parents[2]}
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", SERVER, **how)
    try:
        url = re.search(r"ws://\S+", (await process.stdout.readuntil(b"Talk to it")).decode())[0]
        async with connect(url, proxy=None) as call:
            process.terminate()
            await process.stdout.readuntil(b"1 now\n")
            with pytest.raises(InvalidStatus, match="503"):
                await connect(url, proxy=None)
            assert await answers(call)
            if then:
                process.send_signal(then)
                await process.wait()
        assert (await process.stdout.read(), await process.wait()) == (b"ended\n", 0)
    finally:
        if process.returncode is None:
            process.kill()
