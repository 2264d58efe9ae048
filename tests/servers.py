"""Servers on real loopback sockets, with scripted engines."""

import asyncio
import base64
import contextlib
import json
import logging

import httpx2
import numpy as np
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS
from antiphon.server import serving
from antiphon.server.app import Gateway
from antiphon.server.invitation import url_of
from antiphon.settings import Settings
from tests import scripted


class Server:
    def __init__(self, gateway, engines, listener):
        self.gateway, self.engines = gateway, engines
        self.http = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url, self.port = url_of(listener), listener.getsockname()[1]

    def dial(self, *, name="127.0.0.1", **how):
        """`name` goes in the Host header alone."""
        return connect(self.url.replace("127.0.0.1", name), host="127.0.0.1", proxy=None, **how)

    async def admission(self, **how):
        try:
            async with self.dial(**how) as call:
                return json.loads(await call.recv())["type"]
        except InvalidStatus as refusal:
            return refusal.response.status_code, json.loads(refusal.response.body)["error"]["code"]

    async def post(self, path, key=None, headers=(), **how):
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
            sent = dict(headers) | ({"Authorization": f"Bearer {key}"} if key else {})
            return await client.post(self.http + path, headers=sent, **how)

    async def readiness(self):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        with contextlib.closing(writer):
            writer.write(b"GET /readyz HTTP/1.0\r\n\r\n")
            return int((await reader.read()).split()[1])

    def speech(self, text):
        samples = np.pad(self.engines.asr.speech(text), scripted.RATE // 2)
        return base64.b64encode(CODECS["audio/pcm"].encode(Audio(samples, scripted.RATE))).decode()


@pytest.fixture
async def start(caplog, monkeypatch):
    """Starts a server. Nothing that a client does may leave noise in its log."""
    monkeypatch.setattr("logging.config.dictConfig", lambda _: None)  # or uvicorn's records would miss caplog
    async with contextlib.AsyncExitStack() as stack:

        async def start(others=(), **chosen):
            settings = Settings(port=0, **chosen)
            gateway, listener = Gateway(settings), stack.enter_context(serving.listen(settings))
            engines = scripted.engines()
            gateway.admission.pool = await stack.enter_async_context(scripted.pool(engines, others))
            await stack.enter_async_context(gateway.carrying_calls())
            await stack.enter_async_context(serving.answering(gateway, listener))
            return Server(gateway, engines, listener)

        yield start
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.WARNING]


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)
