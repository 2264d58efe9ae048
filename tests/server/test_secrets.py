"""Client secrets, other origins, and the link that signs the page in."""

import json
import random
import re
import socket
import string
import time

import httpx2
import openai
import pytest

from antiphon.server.client_secrets import ClientSecrets
from antiphon.server.invitation import invitation
from antiphon.settings import Settings

SECRETS = "/v1/realtime/client_secrets"
ELSEWHERE = "https://shop.example"


def bearer(key):
    return {"additional_headers": {"Authorization": f"Bearer {key}"}}


async def test_a_secret_brings_its_session_to_any_server_with_the_key_and_from_any_origin(start):
    minter, other, stranger = [await start(api_key=key) for key in ("key", "key", "another")]
    instructions = "".join(random.Random(0).choices(string.ascii_lowercase + " ", k=30_000))
    async with openai.AsyncOpenAI(api_key="key", base_url=f"{minter.http}/v1") as sdk:
        secret = await sdk.realtime.client_secrets.create(session={"type": "realtime", "instructions": instructions})
    assert secret.session.instructions == instructions and 590 < secret.expires_at - time.time() <= 600
    async with other.dial(
        origin=ELSEWHERE, subprotocols=["realtime", f"openai-insecure-api-key.{secret.value}"]
    ) as call:
        assert json.loads(await call.recv())["session"]["instructions"] == instructions
    assert await stranger.admission(**bearer(secret.value)) == (401, "invalid_api_key")


@pytest.mark.parametrize("key", ["key", None])
async def test_a_secret_that_is_expired_or_altered_admits_nobody(start, key):
    server = await start(api_key=key)
    good, expired = (server.gateway.guard.secrets.make(seconds, {})[0] for seconds in (60, -1))
    assert await server.admission(**bearer(good)) == "session.created"
    for bad in (expired, good[:6] + good[6:].swapcase(), "ek_", "ek_.é".encode().decode("latin-1")):
        assert await server.admission(**bearer(bad)) == (401, "invalid_api_key")
        assert await server.admission(origin=ELSEWHERE, **bearer(bad)) == (403, "origin_not_allowed")


async def test_a_secret_neither_makes_secrets_nor_reads_metrics(start):
    server = await start(api_key="key")
    secret = (await server.post(SECRETS, "key")).json()["value"]
    assert (await server.post(SECRETS, secret)).status_code == 401
    async with httpx2.AsyncClient(trust_env=False, base_url=server.http) as client:
        answers = [
            await client.get(path, headers={"Authorization": f"Bearer {secret}"}) for path in ("/metrics", "/v1/models")
        ]
    assert [answer.status_code for answer in answers] == [401, 200]


async def test_another_origin_gets_no_secret_from_a_server_with_no_key_unless_it_is_allowed(start):
    closed, opened = await start(), await start(allow_origin=[f"{ELSEWHERE}/"])
    answers = [await server.post(SECRETS, headers={"Origin": ELSEWHERE}) for server in (closed, opened)]
    assert [answer.status_code for answer in answers] == [403, 200]
    assert await opened.admission(origin=ELSEWHERE) == "session.created"
    assert await opened.admission(origin=f"{ELSEWHERE}.example") == (403, "origin_not_allowed")


@pytest.mark.parametrize("body", ["[", '{"expires_after": {"seconds": 1}}', '{"session": {"instructions": 7}}'])
async def test_a_bad_request_for_a_secret_gets_400(start, body):
    assert (await (await start()).post(SECRETS, content=body)).status_code == 400


def test_the_link_holds_a_secret_and_never_the_key():
    secrets = ClientSecrets("sesame")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        text = invitation(Settings(api_key="sesame", public_url="https://voice.example/a/"), listener, secrets)
    assert secrets.session_of(re.search(r"https://voice\.example/a/#key=(\S+)", text)[1]) == {}
    assert "sesame" not in text and "█" in text
