import contextlib
import os
import shutil

import numpy as np
import pytest
import soundfile
from playwright.async_api import async_playwright, expect

from tests import scripted
from tests.browser.visit import FLAGS, PATIENCE_MS, Visit

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
async def chromium(start, tmp_path_factory):
    """Launches a browser whose microphone says `words` over and over. It closes before the servers do."""
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("needs chromium on PATH")
    async with async_playwright() as playwright, contextlib.AsyncExitStack() as stack:

        async def launch(server, words="", *, allowed=True, **context):
            wav = tmp_path_factory.mktemp("microphone") / "words.wav"
            speech = server.engines.asr.speech(words)
            soundfile.write(wav, np.pad(speech, (scripted.RATE, 2 * scripted.RATE)), scripted.RATE, "PCM_16")
            flags = [
                "--use-fake-device-for-media-stream",
                f"--use-file-for-fake-audio-capture={wav}",
                "--use-fake-ui-for-media-stream" if allowed else "--deny-permission-prompts",
            ]
            path = shutil.which("chromium") or "chromium"
            browser = await playwright.chromium.launch(executable_path=path, args=FLAGS + flags)
            stack.push_async_callback(browser.close)
            page = await browser.new_page(reduced_motion="reduce", **context)
            page.set_default_timeout(PATIENCE_MS)
            return Visit(page)

        yield launch
