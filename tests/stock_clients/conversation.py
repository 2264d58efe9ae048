"""The conversation that every client must hold, and the command line that the four programs share.

A client is an async context manager that takes the URL and the caller, and yields an `App`.
"""

import argparse
import asyncio
import ipaddress
import logging
import re
import sys
import wave
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from tests.stock_clients.caller import Caller, Failure

INSTRUCTIONS = "You are a helpful voice assistant."
GREETING = "Greet the caller."
STORY, NOD, CUT_IN = "Tell me a long story about a dragon.", "Uh huh.", "Wait, what is the capital of France?"
OSLO, LIMA, CAIRO = (f"What is the weather in {city}?" for city in ("Oslo", "Lima", "Cairo"))
START, REST = "What is the capital of Italy?", "And which river runs through it?"
TYPED = "What is the capital of Spain?"
SPOKEN_LINES = [STORY, NOD, CUT_IN, OSLO, LIMA, CAIRO, START, REST]


@dataclass
class App:
    """What an application does through its client."""

    greet: Callable[[], Awaitable[object]]
    type: Callable[[str], Awaitable[object]]
    transcript: Callable[[], str]  # the agent's words, from the client's own records


def expect(condition, what):
    if not condition:
        raise Failure(f"expected {what}")


async def hears(caller, app, pattern):
    """A whole reply that matches is played, and the client knows its words."""
    earlier, played_s = len(caller.replies), caller.played_s

    def matches(text):
        return re.search(pattern, text, re.IGNORECASE)

    def answered():
        return any(status == "completed" and matches(text) for status, text in caller.replies[earlier:])

    await caller.until(answered, f"a reply with {pattern!r}")
    await caller.until_quiet()
    await caller.until(lambda: matches(app.transcript()), f"{pattern!r} in the client's transcript")
    expect(caller.played_s > played_s, "the reply to be played")


async def greeting(caller, app):
    await app.greet()
    await hears(caller, app, r"\w")


async def nod_and_interruption(caller, app):
    await caller.say(STORY)
    await caller.listen_for(1.5)
    turns, replies = len(caller.of("speech_started")), len(caller.replies)
    await caller.say(NOD)
    await caller.listen_for(1.0)
    expect(len(caller.of("speech_started")) == turns and caller.responding, "the reply to go on after a nod")
    await caller.say(CUT_IN)
    await hears(caller, app, "Paris")
    expect(caller.replies[replies][0] == "cancelled", "the story to be cut off")


async def tool_call(caller, app):
    await caller.say(OSLO)
    await hears(caller, app, "17|seventeen")
    expect(len(caller.cities) == 1, f"one call of the tool, not {caller.cities}")


async def second_tool_call(caller, app):
    """The scripted model speaks before this one. A real one may."""
    await caller.say(LIMA)
    await hears(caller, app, "22|twenty.two")


async def interrupted_tool_call(caller, app):
    calls = len(caller.cities)
    await caller.say(CAIRO)
    await caller.until(lambda: len(caller.cities) > calls, "the tool to be called")
    await caller.listen_for(0.2)
    await caller.say(CUT_IN)
    await hears(caller, app, "Paris")


async def turn_taken_back(caller, app):
    await caller.say(START)
    await caller.listen_for(0.1)
    deleted = len(caller.of("item.deleted"))
    await caller.say(REST)
    await caller.until(lambda: len(caller.of("item.deleted")) >= deleted + 2, "the turn and its reply to be deleted")
    await hears(caller, app, "Rome|Tiber|river")


async def typed_text(caller, app):
    await app.type(TYPED)
    await hears(caller, app, "Madrid")


SCENES = [
    greeting,
    tool_call,
    second_tool_call,
    interrupted_tool_call,
    typed_text,
    turn_taken_back,
    nod_and_interruption,
]


class _Complaints(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.lines = []

    def emit(self, record):
        self.lines.append(f"{record.name} logged: {self.format(record)}")


async def converse(client, url, caller):
    """Returns all that went wrong."""
    problems, complaints = [], _Complaints()
    logging.root.addHandler(complaints)
    try:
        async with client(url, caller) as app:
            for scene in SCENES:
                try:
                    await scene(caller, app)
                except Failure as failure:
                    problems.append(f"{scene.__name__}: {failure}")
                    break
                await asyncio.sleep(0.3)
    finally:
        logging.root.removeHandler(complaints)
    return problems + complaints.lines + [f"error event: {event['error']}" for event in caller.of("error")]


def file_of(line, folder):
    return folder / f"{re.sub(r'[^a-z]+', '-', line.lower()).strip('-')}.wav"


def _read(path):
    with wave.open(str(path)) as file:
        return file.readframes(file.getnframes())


def _keep_to_loopback(event, arguments):
    """An audit hook, in case a client has telemetry that its program did not turn off."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host != "localhost" and not (re.fullmatch(r"[\d.:]+", str(host)) and ipaddress.ip_address(host).is_loopback):
        logging.error("the client tried to reach %s", host)
        raise PermissionError(f"{host} is not this machine")


def main(client):
    parser = argparse.ArgumentParser(description="Hold a spoken conversation with a server on this machine.")
    parser.add_argument("url", help="such as ws://127.0.0.1:8000/v1/realtime")
    parser.add_argument("lines", type=Path, help="the folder that tests.stock_clients.record wrote")
    arguments = parser.parse_args()
    sys.addaudithook(_keep_to_loopback)
    caller = Caller({line: _read(file_of(line, arguments.lines)) for line in SPOKEN_LINES})
    problems = asyncio.run(converse(client, arguments.url, caller))
    _print_transcript(caller)
    print("\n".join(f"FAILED {problem}" for problem in problems) or "Passed.")
    sys.exit(bool(problems))


def _print_transcript(caller):
    replies = iter(caller.replies)
    for event in caller.events:
        if event["type"].endswith("transcription.completed"):
            print("caller:", event["transcript"])
        elif event["type"] == "response.function_call_arguments.done":
            print("tool:  ", event["name"], event["arguments"])
        elif event["type"] == "response.done":
            status, text = next(replies)
            print("agent: ", text, "" if status == "completed" else f"[{status}]")
