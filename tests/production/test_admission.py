"""How many calls a server takes, what it says of itself, and whose word it takes for a caller's address."""

import httpx2
import pytest

from antiphon import settings
from antiphon.engines import pool
from antiphon.engines.pool import Pool
from antiphon.errors import InputError
from antiphon.server.admission import LOOPBACK_LEAD_MS, REMOTE_LEAD_MS
from tests.production.gateways import KEY, SIGNED, leads_of

URL = "http://127.0.0.1:1/v1"
REMOTE = {"asr": [URL], "llm": [URL], "tts": [URL], "turn": "silence"}


@pytest.mark.parametrize(
    ("cores", "chosen", "calls"),
    [
        (2, {}, 8),
        (64, {}, 50),
        (64, {"threads": 3}, 12),
        (1, REMOTE, 50),
        (1, REMOTE | {"turn": "head"}, 4),
        (1, REMOTE | {"asr": [URL, "openai/whisper-tiny"]}, 4),
        (1, {"max_calls": 70}, 70),
    ],
)
def test_capacity_follows_the_cores_while_any_model_is_local(monkeypatch, cores, chosen, calls):
    monkeypatch.setattr(settings, "usable_cores", lambda: cores)
    assert settings.Settings(**chosen).capacity == calls


def test_only_the_embedded_runtime_takes_fewer_threads_than_the_operator_gave(monkeypatch):
    monkeypatch.setattr(pool, "Worker", lambda threads, lanes=1: (threads, lanes))
    machine = settings.Settings(threads=24).machine
    assert [pool._new_worker(machine, embedded=embedded) for embedded in (True, False)] == [(8, 24), (24, 1)]


async def test_the_probes_need_no_key_and_tell_the_states_apart(start, monkeypatch):
    server = await start(api_key=KEY, max_calls=1)
    admission = server.gateway.admission

    async def probes():
        answers = [await http.get(server.http + path) for path in ("/healthz", "/readyz", "/readyz?room=true")]
        return [answer.status_code == 200 or (answer.status_code, answer.text.strip()) for answer in answers]

    async with httpx2.AsyncClient(trust_env=False) as http:
        assert await probes() == [True, True, True]
        async with server.dial(**SIGNED):
            assert await probes() == [True, True, (503, "server_full")]
        monkeypatch.setattr(Pool, "healthy", False)
        assert await probes() == [True, (503, "worker_down"), (503, "worker_down")]
        admission.draining = True
        assert await probes() == [True, (503, "draining"), (503, "draining")]
        admission.pool = None
        assert await probes() == [True, (503, "not_ready"), (503, "not_ready")]


@pytest.mark.parametrize(
    ("chosen", "name", "forwarded", "lead_ms"),
    [
        ({}, "127.0.0.1", None, LOOPBACK_LEAD_MS),
        ({}, "127.0.0.1", "192.0.2.7", REMOTE_LEAD_MS),
        ({}, "voice.example", None, REMOTE_LEAD_MS),  # a proxy that does not say who called
        ({}, "127.0.0.1", "127.0.0.1, 192.0.2.7", REMOTE_LEAD_MS),  # the first is the caller's own claim
        ({"trusted_proxy": ["198.51.100.0/24"]}, "127.0.0.1", "192.0.2.7", LOOPBACK_LEAD_MS),
    ],
)
async def test_only_a_trusted_proxy_says_where_a_caller_is(start, chosen, name, forwarded, lead_ms):
    server = await start(api_key=KEY, **chosen)
    leads = leads_of(server)
    headers = SIGNED["additional_headers"] | ({"X-Forwarded-For": forwarded} if forwarded else {})
    assert await server.admission(name=name, additional_headers=headers) == "session.created"
    assert leads == [lead_ms]


@pytest.mark.parametrize("proxy", ["*", "proxy.example", "10.0.0.1/8"])
def test_a_trusted_proxy_is_an_address_or_a_network(proxy):
    with pytest.raises(InputError, match="trusted_proxy"):
        settings.load({"trusted_proxy": [proxy]}, None)
