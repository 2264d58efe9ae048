"""OpenAI's own browser package, from a page on another origin, with only its URL and key changed."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import tarfile

import pytest
from playwright.async_api import expect

PACKAGE = "@openai/agents-realtime@0.20.0"
BUNDLE = "package/dist/bundle/openai-realtime-agents.umd.js"
CALL = """async ({url, apiKey}) => {
  const {RealtimeAgent, RealtimeSession} = OpenAIAgentsRealtime;
  const session = (window.session = new RealtimeSession(new RealtimeAgent({name: "Guide", instructions: "Be brief."})));
  session.on("error", (error) => console.error(JSON.stringify(error)));
  session.on("history_updated", (items) => {
    document.body.textContent = items.map((item) => item.content.map((part) => part.transcript ?? part.text)).join("|");
  });
  await session.connect({url, apiKey});
}"""
PLAYED = """async () => [...(await session.transport.connectionState.peerConnection.getStats()).values()]
  .find((report) => report.type == "inbound-rtp").totalAudioEnergy"""


@pytest.fixture
def bundle(tmp_path):
    """npm keeps it in its own cache after the first run."""
    if not shutil.which("npm") and not os.environ.get("CI"):
        pytest.skip("needs npm on PATH")
    subprocess.run(["npm", "pack", "--prefer-offline", "--silent", PACKAGE], cwd=tmp_path, check=True)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as archive:
        return archive.extractfile(BUNDLE).read().decode()


async def blank_page(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<link rel=icon href=data:,><body>")


async def test_it_holds_a_call(start, chromium, bundle):
    server = await start(api_key="operator")
    server.engines.llm.answer = lambda text: "Good morning." if text.endswith("friend.") else f"You said {text}"
    secret = (await server.post("/v1/realtime/client_secrets", "operator", json={})).json()["value"]
    visit = await chromium(server, "Hello there my friend.")
    page = visit.page
    async with await asyncio.start_server(blank_page, "127.0.0.1", 0) as elsewhere:
        await page.goto(f"http://127.0.0.1:{elsewhere.sockets[0].getsockname()[1]}/")
    await page.add_script_tag(content=bundle)
    await page.evaluate(CALL, {"url": f"{server.http}/v1/realtime/calls", "apiKey": secret})
    await expect(page.locator("body")).to_contain_text("Hello there my friend.|Good morning.")
    assert await page.evaluate(PLAYED) > 0.001 and "Be brief." in str(server.engines.llm.asked[-1])
    assert not visit.errors and all(host.startswith("127.0.0.1:") for host in visit.hosts)
