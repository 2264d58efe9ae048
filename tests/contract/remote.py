"""The OpenAI-compatible engines: against the mock, and against any real server whose spec is in a variable."""

import contextlib
import os

from tests.contract.case import Case
from tests.mocks.openai_server import OpenAIServer

KINDS = [
    ("asr", "openai", "ANTIPHON_TEST_ASR_URL"),
    ("llm", "openai", "ANTIPHON_TEST_CHAT_URL"),
    ("llm", "openai-audio", "ANTIPHON_TEST_AUDIO_CHAT_URL"),
    ("tts", "openai", "ANTIPHON_TEST_TTS_URL"),
]


def mocked(kind):
    @contextlib.asynccontextmanager
    async def serving(_):
        async with OpenAIServer().running() as server:
            yield f"{kind}:{server.url}"

    return serving


CASES = [Case(stage, f"{kind}-mock", mocked(kind), trained=False) for stage, kind, _ in KINDS] + [
    Case(stage, f"{kind}-server", f"{kind}:{os.environ[variable]}")
    for stage, kind, variable in KINDS
    if os.environ.get(variable)
]
