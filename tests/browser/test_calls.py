"""Whole calls from the page, in Chromium, with a WAV file as its microphone."""

import asyncio
import contextlib
import json
import re
import socket

import numpy as np
import pytest
from playwright.async_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from antiphon.audio import Audio
from antiphon.engines import e2e
from antiphon.engines.kind import Kind, Spec
from antiphon.metrics.ratings import SUFFIX
from antiphon.server import serving
from antiphon.server.page import reports
from tests import scripted
from tests.servers import eventually

ASKED = "Please count for me."
COUNT = " ".join(f"n{number}" for number in range(60))
KEEP_PEERS = "RTCPeerConnection = class extends RTCPeerConnection { constructor(c) { super(c); window.peer = this } }"
PLAYED = "async () => [...(await peer.getStats()).values()].find(s => s.type == 'inbound-rtp').totalAudioEnergy"


def counts(text):
    return COUNT if text.endswith("me.") else f"You said {text}"


async def talk_and_interrupt(visit):
    """The microphone repeats its question, and so cuts in on the long answer."""
    await expect(visit.mine.filter(has_text=ASKED).first).to_be_visible()
    await visit.hears_the_agent()
    cut = visit.replies.filter(has=visit.page.locator("del")).first
    heard, unheard = await cut.locator(".said").inner_text(), await cut.locator("del").inner_text()
    assert heard and unheard and COUNT.startswith(f"{heard} {unheard}")
    await visit.press("Mute")
    await expect(visit.page.locator("#user-level")).to_have_attribute("style", re.compile(r"level: 0\.00"))
    await expect(visit.page.locator("#floor")).to_have_text(re.compile("agent has the floor|microphone is off"))


async def test_a_call_over_webrtc(start, chromium, tmp_path):
    wise, loaded = scripted.Mind(), asyncio.Event()
    wise.answer = lambda text: "Wisely put." if text == "And now?" else "Hm."

    async def load(site):
        await loaded.wait()
        return wise

    server = await start([Spec("llm", Kind("slow", load), "wise")], record=tmp_path)
    server.engines.llm.answer = counts
    visit = await chromium(server, ASKED)
    page = visit.page
    await page.add_init_script(KEEP_PEERS)
    await page.goto(server.http)
    await page.get_by_label("Yes, store this call").check()
    await visit.call("WebRTC")
    await expect(page.get_by_text("Being stored")).to_be_visible()
    await talk_and_interrupt(visit)
    assert await page.evaluate(PLAYED) > 0.001
    for drawn in "#track .ipu.user", "#track .ipu.agent", "#track .gap", "#track .overlap", "#gaps button":
        await expect(page.locator(drawn).first).to_be_attached()
    await expect(page.locator("#figures tbody tr").first).to_have_text(re.compile(r"IPU[\d.]+15\.7[\d.]+97\.3"))

    await page.get_by_label("Model").select_option("wise")
    await expect(page.locator("#switching")).to_have_text("Loading wise…")
    loaded.set()
    await expect(page.locator("#switching")).to_contain_text("Now using asr · wise · tts")
    await page.locator("summary").click()
    await page.get_by_role("textbox", name="Instructions").fill("Be brief.")
    await visit.type("And now?")
    reply = await visit.answered("Wisely put.")
    assert ("user", ASKED) in wise.prompts[-1] and ("user", "And now?") in wise.prompts[-1]
    assert "Be brief." in str(wise.asked[-1])

    await visit.press("Hang up")
    await eventually(lambda: server.gateway.admission.calls == 0)
    await visit.rate(reply, "How natural", 3)
    await expect(reply.get_by_role("status")).to_have_text("Stored")
    (rating,) = [json.loads(path.read_text()) for path in tmp_path.glob(f"*{SUFFIX}")]
    assert (rating["question"], rating["score"]) == ("naturalness", 3)
    await expect(page.locator("#systems tbody tr")).to_contain_text(["asr · llm · tts", "3.0 ×1"])
    assert not visit.errors and visit.hosts == {f"127.0.0.1:{server.port}"}


async def test_a_call_falls_back_to_the_websocket_when_no_packet_gets_through(start, chromium):
    server = await start(max_calls=1, api_key="secret")  # so the failed attempt must give its place up
    server.engines.llm.answer = counts
    visit = await chromium(server, ASKED)
    with socket.socket(type=socket.SOCK_DGRAM) as void:
        void.bind(("127.0.0.1", 0))

        async def misdirect(route):
            await route.fulfill(
                response=(answer := await route.fetch()),
                body=re.sub(r"\d+ typ host", f"{void.getsockname()[1]} typ host", await answer.text()),
            )

        await visit.page.route(re.compile(r"/calls\?"), misdirect)
        await visit.page.goto(f"{server.http}/#key=secret")
        await visit.call("WebSocket")
    await talk_and_interrupt(visit)
    assert not visit.errors and visit.hosts == {f"127.0.0.1:{server.port}"} and "secret" not in str(visit.urls[1:])


async def test_a_typed_turn_starts_a_call_under_a_path_and_cancels_a_reply(start, chromium, monkeypatch):
    answering = serving.answering

    def mounted(gateway, listener):
        gateway.app = Starlette(routes=[Mount("/voice", gateway.app)])
        return answering(gateway, listener)

    monkeypatch.setattr(serving, "answering", mounted)
    deep = scripted.Hiss()
    server = await start([scripted.spec("tts", "deep", deep)])
    server.engines.llm.answer = counts
    visit = await chromium(server, allowed=False, viewport={"width": 320, "height": 640})
    await visit.page.goto(f"{server.http}/voice/")
    await visit.page.get_by_label("Voice").select_option("deep")
    await visit.type(ASKED)
    await visit.connected("WebRTC")
    await visit.hears_the_agent()
    await visit.type("Enough.")
    await visit.answered("You said Enough.")
    await expect(visit.replies.first.locator("del")).to_be_attached()
    assert deep.pieces and not server.engines.tts.pieces and not visit.errors
    assert await visit.page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.parametrize("transport", ["WebRTC", "WebSocket"])
async def test_without_consent_nothing_is_stored_and_there_is_still_a_report(
    start, chromium, tmp_path, monkeypatch, transport
):
    uploads, write = [], reports._write
    monkeypatch.setattr(reports, "_write", lambda folder, *parts: (uploads.append(parts), write(folder, *parts)))
    server = await start(record=tmp_path, record_all=True)
    visit = await chromium(server, ASKED)
    server.engines.llm.answer = lambda text: "Certainly not today."
    page = visit.page
    await page.goto(f"{server.http}/?transport={transport.lower()}")
    await visit.press("Start talking")
    await expect(page.get_by_label("Yes, store this call")).to_be_focused()
    assert not await page.locator("#consent :checked").count() and not server.gateway.admission.calls
    await page.get_by_label("No, store nothing").check()
    await visit.call(transport)
    await visit.rate(await visit.answered("Certainly not today."), "How well", 2)
    await expect(page.locator("#systems tbody")).to_contain_text("2.0 ×1")
    await visit.press("Hang up")
    async with page.expect_download() as download:
        await visit.press("Download report")
    html = (await (await download.value).path()).read_text()
    assert "Certainly not today." in html and "audio/mpeg" in html and "stops before the end" not in html
    assert not list(tmp_path.iterdir()) and not [url for url in visit.urls if url.endswith("/ratings")]
    assert not visit.errors

    ((timeline, audio),) = uploads
    entries = list(map(json.loads, timeline.splitlines()))
    for side, samples in zip(("user", "agent"), np.frombuffer(audio, "<i2").reshape(-1, 2).T, strict=True):
        power = samples.astype(float) ** 2
        spoken = np.zeros(len(power), bool)
        for voice in (entry for entry in entries if entry["type"] == "voice" and entry["side"] == side):
            spoken[round(max(0, voice["at"] + (-0.3 if voice["on"] else 0.3)) * reports.RATE) :] = voice["on"]
        assert power[spoken].sum() > 0.5 * power.sum() > 0, f"the {side}'s audio is not where the timeline has it"


class Monologue:
    """An end-to-end model that says one thing, and cannot be steered."""

    steerable = False
    hear = configure = tell = cut = staticmethod(lambda *_, **__: None)

    def connect(self):
        return contextlib.nullcontext(self)

    async def happenings(self):
        sound = Audio(scripted.Hiss().sound(""), 22050)
        for happening in e2e.ReplyBegan("first"), "Well then.", sound, e2e.ReplyEnded():
            yield happening
        await asyncio.Event().wait()


async def test_a_switch_to_an_end_to_end_model_and_back(start, chromium):
    server = await start([scripted.spec("e2e", "whole", Monologue())])
    visit = await chromium(server)
    page = visit.page
    await page.goto(server.http)
    await visit.call()
    await page.get_by_label("Model").select_option("whole")
    await visit.answered("Well then.")
    await expect(page.get_by_label("Voice")).to_be_disabled()
    await visit.type("Hello?")
    await visit.told("takes no typed turns")
    await page.get_by_label("Model").select_option("llm")
    await visit.type("Again.")
    await visit.answered("You said Again.")
    await expect(page.locator("#systems tbody th")).to_have_text(["whole", "asr · llm · tts"])
    assert not visit.errors


async def test_markup_stays_text(start, chromium):
    markup = "<img src=x><b>bold</b>"
    server = await start([scripted.spec("llm", markup, scripted.Mind())], rating_question=[f"fit={markup}"])
    visit = await chromium(server)
    page = visit.page
    quality = {"scores": {markup: 1.5}, "skipped": {"utmos": markup}}  # the real scores need models
    await page.route("**/report?quality=true", lambda route: route.fulfill(json={"figures": {"quality": quality}}))
    await page.goto(server.http)
    await page.get_by_label("Model").select_option(markup)
    await visit.type(markup)
    await visit.answered("bold")
    await visit.press("Score quality")
    await expect(page.locator("#quality")).to_have_text(f"{markup}1.50Skipped utmos: {markup}")
    for place in ".turn.user", "#systems tbody", "#questions":
        await expect(page.locator(place)).to_contain_text(markup)
    assert not await page.locator("main img").count() and not visit.errors
