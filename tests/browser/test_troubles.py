"""Signing in, and what the page says when something is wrong."""

import datetime
import re

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.async_api import expect

from antiphon.dialogue.program import END_CALL, Program
from antiphon.engines.kind import Kind, Spec
from antiphon.engines.llm import ToolCall
from antiphon.errors import ModelError
from antiphon.server.webrtc.line import Line
from tests.browser.visit import INSECURE_HOST
from tests.servers import eventually

TRANSPORTS = ["WebRTC", "WebSocket"]
# Chromium has no flag that hides a machine's real microphones.
UNPLUG = "() => { navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotFoundError')) }"


def certificate(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={INSECURE_HOST}")
    now = datetime.datetime.now(datetime.UTC)
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(1))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return path


async def test_a_link_signs_in_over_tls(start, chromium, tmp_path):
    server = await start(api_key="operator", tls_cert=certificate(tmp_path / "both.pem"))
    secret, _ = server.gateway.guard.secrets.make(600, {})
    visit = await chromium(server, "Hello there my friend.", ignore_https_errors=True)
    address = f"https://{INSECURE_HOST}:{server.port}/"
    await visit.page.goto(f"{address}#key={secret}")
    await expect(visit.page).to_have_url(address)
    for transport in TRANSPORTS:
        await visit.page.goto(f"{address}?transport={transport.lower()}")  # the tab keeps the key
        await visit.call(transport)
        await visit.hears_the_agent()
    assert not visit.errors and not [url for url in visit.urls if secret in url.partition("#")[0]]


async def test_an_expired_link_can_be_replaced_and_plain_http_is_explained(start, chromium):
    server = await start(api_key="operator")
    secrets, address = server.gateway.guard.secrets, f"http://{INSECURE_HOST}:{server.port}/"
    visit = await chromium(server)
    await visit.page.goto(address)
    await visit.told("Sign in to talk")
    await visit.page.goto(f"{address}#key={secrets.make(-10, {})[0]}")
    await visit.told("has expired")
    await visit.page.get_by_label("Sign-in link or key").fill(f"{address}#key={secrets.make(600, {})[0]}")
    await visit.press("Sign in")
    await visit.told("needs HTTPS")
    await visit.press("Dismiss")
    await visit.press("Start talking")
    await visit.told("--tls-cert")


async def test_a_microphone_that_is_denied_or_missing(start, chromium):
    server = await start()
    visit = await chromium(server, allowed=False)
    await visit.page.goto(server.http)
    await visit.press("Start talking")
    await visit.told("The microphone is blocked")
    await visit.page.evaluate(UNPLUG)
    await visit.press("Start talking")
    await visit.told("No microphone was found")
    await expect(visit.page.locator("#start")).to_have_text("Start talking")
    assert not server.gateway.admission.calls


async def test_a_server_that_is_loading_and_then_full(start, chromium):
    server = await start(max_calls=1)
    admission = server.gateway.admission
    pool, admission.pool = admission.pool, None
    visit = await chromium(server)
    await visit.page.goto(server.http)
    await visit.told("still loading")
    admission.pool = pool
    await expect(visit.page.locator("#start")).to_be_visible()
    async with server.dial():
        for transport in TRANSPORTS:
            await visit.page.goto(f"{server.http}/?transport={transport.lower()}")
            await visit.press("Start talking")
            await visit.told("The server is full")
    await eventually(lambda: admission.calls == 0)
    await visit.call("WebSocket")
    await expect(visit.page.get_by_role("alert", include_hidden=True)).to_be_empty()


async def test_an_engine_that_fails_to_load_and_an_agent_that_hangs_up(start, chromium, caplog):
    async def fail(site):
        raise ModelError("no weights")

    server = await start([Spec("llm", Kind("broken", fail), "broken")])
    server.gateway.admission.program = Program(tools={"end_call": END_CALL})
    server.engines.llm.answer = lambda text: ["Goodbye.", ToolCall("end_call", "{}")]
    visit = await chromium(server)
    for transport in TRANSPORTS:
        await visit.page.goto(f"{server.http}/?transport={transport.lower()}")
        await visit.call(transport)
        await visit.page.get_by_label("Model").select_option("broken")
        await visit.told("An engine failed")
        await expect(visit.page.get_by_label("Model")).to_have_value("llm")
        await visit.type("Bye.")
        await visit.told("The agent hung up")
        await visit.answered("Goodbye.")
    assert all("no weights" in record.getMessage() for record in caplog.records)
    caplog.clear()


async def test_a_connection_that_falls_silent_or_breaks(start, chromium, monkeypatch):
    server = await start()
    visit = await chromium(server)
    await visit.page.clock.install()
    await visit.page.goto(server.http)
    await visit.call("WebRTC")
    monkeypatch.setattr(Line, "_transmit", lambda *_: None)
    while not await visit.page.get_by_text("The connection dropped").count():
        await visit.page.clock.fast_forward(11_000)
    await eventually(lambda: server.gateway.admission.calls == 0)

    sockets = []
    await visit.page.route_web_socket(re.compile("realtime"), lambda s: (sockets.append(s), s.connect_to_server()))
    await visit.page.goto(f"{server.http}/?transport=websocket")
    await visit.call("WebSocket")
    await sockets[0].close(code=4000)
    await visit.told("The connection dropped")
