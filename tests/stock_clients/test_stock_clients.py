"""Each client that is installed holds the whole conversation with scripted engines, on a socket and in real time."""

import importlib

import pytest

from antiphon.server import serving
from antiphon.server.app import Gateway
from antiphon.server.invitation import url_of
from antiphon.settings import Settings
from tests import scripted
from tests.stock_clients import script
from tests.stock_clients.caller import Caller
from tests.stock_clients.conversation import converse

PACKAGES = {"openai": "openai", "agents": "agents", "pipecat": "pipecat", "livekit": "livekit.plugins.openai"}


@pytest.mark.parametrize("name", PACKAGES)
async def test_a_stock_client_holds_the_conversation(name):
    pytest.importorskip(PACKAGES[name])
    client = importlib.import_module(f"tests.stock_clients.with_{name}").client
    settings, engines = Settings(port=0), scripted.engines()
    gateway, caller = Gateway(settings), Caller(script.rehearse(engines))
    with serving.listen(settings) as listener:
        async with scripted.pool(engines) as gateway.admission.pool, serving.answering(gateway, listener):
            assert await converse(client, url_of(listener), caller) == []
    assert caller.cities == ["Oslo", "Lima", "Cairo"]
