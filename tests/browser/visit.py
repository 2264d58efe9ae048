"""The page as a person uses it: by the names of its controls."""

import re
from urllib.parse import urlsplit

from playwright.async_api import expect

PATIENCE_MS = 30_000
INSECURE_HOST = "antiphon.test"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--allow-loopback-in-peer-connection",  # for a machine with no other interface
    f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Visit:
    def __init__(self, page):
        self.page, self.urls, self.errors = page, [], []
        self.mine, self.replies = page.locator(".turn.user .words"), page.locator(".turn.agent .words")
        page.on("request", lambda request: self.urls.append(request.url))
        page.on("websocket", lambda socket: self.urls.append(socket.url))
        page.on("pageerror", self.errors.append)
        page.on("console", lambda line: line.type in ("error", "warning") and self.errors.append(line.text))

    @property
    def hosts(self):
        return {urlsplit(url).netloc for url in self.urls} - {""}

    async def press(self, name):
        await self.page.get_by_role("button", name=name, exact=True).click()

    async def call(self, transport="WebRTC"):
        await self.press("Start talking")
        await self.connected(transport)

    async def connected(self, transport):
        await expect(self.page.locator("#transport:visible")).to_have_text(transport)

    async def type(self, text):
        await self.page.get_by_label("Type a turn").fill(text)
        await self.page.keyboard.press("Enter")

    async def answered(self, text):
        """Waits for the whole of such a reply, and returns its row."""
        row = self.page.locator(".turn.agent:has(.rating)").filter(has_text=text).first
        await expect(row).to_be_visible()
        return row

    async def rate(self, row, question, score):
        await row.get_by_role("radiogroup", name=question).get_by_role("radio", name=str(score)).check()

    async def hears_the_agent(self):
        await expect(self.page.locator("#agent-level")).to_have_attribute("style", re.compile(r"level: (0\.[5-9]|1)"))

    async def told(self, words):
        await expect(self.page.get_by_role("alert")).to_contain_text(words)
