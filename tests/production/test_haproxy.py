"""Two gateways with scripted engines, behind a real HAProxy."""

import asyncio
import contextlib
import json
import socket

import httpx2
import openai
import pytest
from websockets.asyncio.client import connect

from antiphon.server.admission import REMOTE_LEAD_MS
from tests.production.gateways import KEY, SIGNED, answers, haproxy, leads_of, needs_haproxy
from tests.server.test_webrtc import offering
from tests.servers import eventually

pytestmark = needs_haproxy


@pytest.fixture
async def fleet(start, tmp_path):
    gateways = [await start(api_key=KEY, max_calls=2, record=tmp_path / name) for name in "ab"]
    with haproxy(*gateways) as proxy:
        yield proxy, *gateways


def calls(*gateways):
    return [server.gateway.admission.calls for server in gateways]


async def test_one_secret_fills_both_gateways_and_then_a_gateway_refuses(fleet):
    proxy, *gateways = fleet
    secret = (await proxy.post("/v1/realtime/client_secrets", KEY, json={})).json()["value"]
    how = {"subprotocols": ["realtime", f"openai-insecure-api-key.{secret}"]}
    async with contextlib.AsyncExitStack() as stack:
        await stack.enter_async_context(gateways[0].dial(**how))
        await stack.enter_async_context(gateways[0].dial(**how))
        held = [await stack.enter_async_context(proxy.dial(**how)) for _ in range(2)]
        assert calls(*gateways) == [2, 2]
        while not await refused_without_a_retry(proxy, gateways, how):
            await asyncio.sleep(0.2)
        assert await proxy.readiness() == 200 and all([await answers(call) for call in held])


async def refused_without_a_retry(proxy, gateways, how):
    """True once HAProxy's checks have found both full. Before and after, the refusal is a gateway's own."""
    refusals = []
    for server in gateways:
        server.gateway.admission.count_refusal = refusals.append
    assert await proxy.admission(**how) == (503, "server_full")
    return len(refusals) == 1


async def test_a_draining_gateway_keeps_its_calls_and_their_later_requests(fleet):
    proxy, *gateways = fleet
    async with openai.AsyncOpenAI(api_key=KEY, base_url=f"{proxy.http}/v1") as sdk, offering() as (_, offer):
        answer = await sdk.realtime.calls.create(sdp=offer)
        leaving, staying = gateways if calls(*gateways) == [1, 0] else gateways[::-1]
        async with leaving.dial(**SIGNED) as running:
            draining = asyncio.create_task(leaving.gateway.drain())
            async with proxy.dial(**SIGNED), proxy.dial(**SIGNED):
                assert calls(leaving, staying) == [2, 2] and await answers(running)
            await sdk.realtime.calls.hangup(answer.response.headers["Location"].split("/")[-1])
            await eventually(lambda: calls(leaving) == [1])
        draining.cancel()


async def test_a_rating_reaches_the_gateway_that_recorded_the_call(fleet, tmp_path):
    proxy = fleet[0]
    proxy.url += "?consent=true"
    async with proxy.dial(**SIGNED) as call:
        assert await answers(call)
        await eventually(lambda: any(path.stat().st_size for path in tmp_path.glob("*/*.jsonl")))
        rating = {"call": next(tmp_path.glob("*/*.jsonl")).stem, "item": "item_1", "question": "relevance", "score": 4}
        cookie = {"Cookie": call.response.headers["Set-Cookie"].partition(";")[0]}
        for _ in range(3):
            assert (await proxy.post("/page/ratings", KEY, cookie, content=json.dumps(rating))).json()["stored"]


async def test_a_caller_cannot_claim_to_be_local_or_read_the_metrics(fleet):
    proxy, *gateways = fleet
    leads, seen = [leads_of(server) for server in gateways], []
    for server in gateways:
        server.gateway.guard.caller = lambda request: seen.append(request.client.host) or {}
    with socket.create_connection(("127.0.0.1", proxy.port), source_address=("127.0.0.5", 0)) as line:
        claim = {"X-Forwarded-For": "127.0.0.1"}
        async with connect(proxy.url.replace("127.0.0.1", "voice.example"), sock=line, additional_headers=claim):
            assert seen == ["127.0.0.5"] and [*leads[0], *leads[1]] == [REMOTE_LEAD_MS]
    async with httpx2.AsyncClient(trust_env=False, headers=SIGNED["additional_headers"]) as http:
        assert (await http.get(f"{proxy.http}/metrics")).status_code == 404
