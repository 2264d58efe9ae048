"""The examples, as their docstrings say to run them, on the real default models."""

import contextlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect

pytestmark = [pytest.mark.models, pytest.mark.timeout(1800)]  # the first run downloads and converts

ROOT = Path(__file__).parents[2]


@contextlib.contextmanager
def running(*arguments):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "cwd": ROOT}
    with subprocess.Popen([sys.executable, *arguments], env=os.environ | {"ANTIPHON_PORT": "0"}, **how) as process:
        try:
            address = next(filter(None, (re.search(r"127\.0\.0\.1:\d+", line) for line in process.stdout)), None)
            assert address, "it stopped before it was ready"
            yield address[0]
        finally:
            process.terminate()


def next_words(call):
    """Of the next response that has any."""
    while True:
        event = json.loads(call.recv(60))
        assert event["type"] != "error", event
        if event["type"] == "response.done" and event["response"]["output"]:
            return event["response"]["output"][0]["content"][0]["transcript"]


def ask(call, text):
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    call.send(json.dumps({"type": "conversation.item.create", "item": item}))
    call.send(json.dumps({"type": "response.create"}))
    return next_words(call)


def test_weather():
    with running("examples/weather.py") as address, connect(f"ws://{address}/v1/realtime") as call:
        assert next_words(call) == "Weather line. Ask away."
        assert "17" in ask(call, "What is the weather in Oslo?")


def test_shop():
    with running("-m", "uvicorn", "examples.shop:app", "--port", "0") as address:
        with connect(f"ws://{address}/voice/v1/realtime?name=Ada") as call:
            assert next_words(call) == "Hello Ada. How can I help?"
            assert "Friday" in ask(call, "Where is my order number 1042?")
        while not (transcripts := httpx2.get(f"http://{address}/transcripts").json()):
            pass
        assert [[turn["role"] for turn in turns] for turns in transcripts.values()] == [
            ["assistant", "user", "assistant"]
        ]


def test_kitchen():
    with running("examples/kitchen.py") as address, connect(f"ws://{address}/v1/realtime") as call:
        assert "85" in ask(call, "How many grams is 3 ounces?")
        assert ask(call, "That is all, goodbye.")
        with pytest.raises(ConnectionClosedOK):
            next_words(call)
