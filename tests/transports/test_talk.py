"""`antiphon talk` in a made-up room, where the loudspeaker leaks into the microphone."""

import asyncio
import contextlib
import gc
import importlib
import io
import os
import re
import signal
import sys
import threading
import time
import tracemalloc

import numpy as np
import pytest

from antiphon.audio import Audio, decibels, join
from antiphon.cli import main
from antiphon.clients.connection import AgentAudio, ServerEvent
from antiphon.clients.terminal import sound_card
from antiphon.clients.terminal.call import talk
from antiphon.clients.terminal.gaps import Gaps
from antiphon.clients.terminal.microphone import Microphone
from antiphon.clients.terminal.player import Player
from antiphon.clients.terminal.screen import Screen
from antiphon.clients.terminal.sound_card import Block, SoundCard
from antiphon.errors import InputError
from tests import scripted
from tests.scenes import COUNT
from tests.servers import eventually

RATE, BLOCK = 48_000, 960
ECHO_GAIN, ECHO_DELAY = 0.6, 3100


class Room:
    """Stands in for the module `sounddevice`, and for its stream."""

    class PortAudioError(Exception):
        pass

    def __init__(self):
        self.devices = [{"name": "Desk\x1b[2J", "index": 0, "default_samplerate": 44_100.0}]
        self.latency, self.closed = (0.01, 0.02), False
        self.unsaid, self.played = [], []
        self.stopped = threading.Event()

    def query_devices(self, device=None, kind=None):
        if device not in (None, 0, "desk"):
            raise ValueError(f"No {kind} device matching {device!r}")
        return self.devices[0] if kind else self.devices

    def check_input_settings(self, device, *, channels, samplerate):
        if samplerate != RATE:
            raise self.PortAudioError("Invalid sample rate")

    check_output_settings = check_input_settings

    def Stream(self, *, samplerate, blocksize, callback, **_):
        assert (samplerate, blocksize) == (RATE, BLOCK)
        self._thread = threading.Thread(target=self._run, args=[callback])
        return self

    def start(self):
        self._thread.start()

    def abort(self):
        self.stopped.set()
        self._thread.join()

    def close(self):
        self.closed = True

    def say(self, samples):
        samples = Audio(samples, scripted.RATE).resampled(RATE).samples
        self.unsaid += list(np.pad(samples, (0, -len(samples) % BLOCK)).reshape(-1, BLOCK))

    @property
    def audible_s(self):
        return sum(block.any() for block in list(self.played)) * BLOCK / RATE

    def _run(self, callback):
        in_the_air, due = np.zeros(ECHO_DELAY, np.float32), time.monotonic()
        while not self.stopped.wait((due := due + BLOCK / RATE) - time.monotonic()):
            heard = ECHO_GAIN * in_the_air[:BLOCK] + (self.unsaid.pop(0) if self.unsaid else 0)
            played = np.ones((BLOCK, 1), np.float32)
            callback(heard[:, None], played, BLOCK, None, None)
            self.played.append(played[:, 0])
            in_the_air = join([in_the_air[BLOCK:], played[:, 0]])


@pytest.fixture
def room(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", room := Room())
    return room


@contextlib.asynccontextmanager
async def talking(url):
    out = io.StringIO()
    call = asyncio.create_task(talk(url, None, SoundCard(None, None), Screen(out)))
    await eventually(lambda: "Speak now" in out.getvalue())
    try:
        yield out.getvalue
    finally:
        call.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await call


async def test_a_server_with_no_canceller_is_interrupted_by_the_user_and_not_by_itself(start, room, monkeypatch):
    monkeypatch.setattr("antiphon.dialogue.hearing.ear.Ear.expect_echo_of", lambda *_: None)
    server, first = await start(), "One two three four five six seven eight."
    server.engines.llm.answer = lambda text: {"Count.": first, "More.": COUNT}.get(text, "Fine.")
    async with talking(server.url) as shown:
        room.say(server.engines.asr.speech("Count."))
        await eventually(lambda: first in shown())
        await asyncio.sleep(0.6)
        room.say(server.engines.asr.speech("More."))
        await eventually(lambda: room.audible_s > 3.4)
        room.say(server.engines.asr.speech("Stop. Stop. Stop.", peak=0.6))
        await eventually(lambda: "agent: Fine." in shown())
    turns = re.findall(r"(?:user|agent): +(.*)", shown())
    assert turns[:3] == ["Count.", first, "More."] and COUNT.startswith(turns[3]) and turns[3] != COUNT
    assert re.search(r"user: +Count.\ngap: +\d+ ms\n", shown())
    await eventually(lambda: server.gateway.admission.calls == 0)


def test_no_echo_gets_out_from_the_first_sound_on_and_a_later_voice_does():
    rng, microphone = np.random.default_rng(0), Microphone(RATE)
    played = join([np.zeros(RATE), rng.normal(0, 0.2, 2 * RATE), np.zeros(2 * RATE)])
    heard = ECHO_GAIN * np.roll(played, ECHO_DELAY)
    heard[4 * RATE :] += 0.1 * np.sin(np.arange(RATE) / 10)
    pairs = zip(heard.reshape(-1, BLOCK), played.reshape(-1, BLOCK), strict=True)
    levels = [decibels(microphone.clean(Audio(one, RATE), Audio(other, RATE)).samples) for one, other in pairs]
    assert max(levels[:195]) < -45 and min(levels[205:]) > -24


def test_the_player_says_how_much_of_each_item_was_heard():
    player = Player(24_000)
    for item in "ab":
        player.enqueue(AgentAudio(item, Audio(np.ones(2400, np.float32), 24_000)))
    assert [player.take(480)[1] for _ in range(3)] == ["a"] * 3
    assert player.drop() == {"a": 60, "b": 0} and not player.take(480)[0].any() and not player.drop()


def test_frames_that_come_unevenly_are_played_without_a_hole():
    player, frame, played = Player(24_000), AgentAudio("a", Audio(np.ones(480, np.float32), 24_000)), []
    for arrivals in (1, 1, 1, 0, 0, 3, 1, 0, 2, 0, 0, 0):
        for _ in range(arrivals):
            player.enqueue(frame)
        played.append(int(player.take(480)[0].all()))
    assert played == [0, 0, *[1] * 9, 0]


def test_a_gap_runs_from_the_users_last_sound_and_a_greeting_has_none():
    gaps, quiet, loud = Gaps(), Audio.silence(0.02, 16_000), Audio(np.sin(np.arange(320, dtype=np.float32) / 2), 16_000)
    silent = Block(quiet, quiet, None)
    scene = [
        *[(quiet, silent)] * 10,
        (quiet, Block(quiet, loud, "greeting")),
        *[(loud, silent)] * 20,
        *[(quiet, silent)] * 15,
        *[(quiet, Block(quiet, loud, "reply"))] * 3,
    ]
    assert [gap for step in scene if (gap := gaps.note(*step)) is not None] == [pytest.approx(0.3, abs=0.02)]


def test_a_terminal_shows_the_turn_in_progress_and_obeys_none_of_it():
    out = io.StringIO()
    out.isatty = lambda: True
    screen = Screen(out)
    screen.note(ServerEvent(type="response.output_audio_transcript.delta", item_id="a", delta="Hi\x1b]0;x\x07"))
    assert "agent: Hi ]0;x" in out.getvalue() and "\n" not in out.getvalue()
    screen.note(ServerEvent(type="error", error={"message": "No\x1b[2J"}))
    screen.close()
    assert re.findall(r"\x1b\[K([^\x1b]*)\n", out.getvalue()) == ["error: No [2J", "agent: Hi ]0;x"]


def test_memory_stays_flat():
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        screen, player, microphone, gaps = Screen(nowhere), Player(RATE), Microphone(RATE), Gaps()
        sound = Audio(np.random.default_rng(0).normal(0, 0.1, 2400).astype(np.float32), 24_000)

        def held_after(turns):
            for item in map(str, turns):
                for kind in ("input_audio_buffer.committed", "response.created", "response.done", "error"):
                    screen.note(ServerEvent(type=kind, item_id=item))
                player.enqueue(AgentAudio(item, sound))
                for _ in range(6):
                    played, item_id = player.take(BLOCK)
                    block = Block(Audio.silence(0.02, RATE), Audio(played, RATE), item_id)
                    gaps.note(microphone.clean(block.heard, block.played), block)
            gc.collect()
            return tracemalloc.get_traced_memory()[0]

        tracemalloc.start()
        try:
            early, late = held_after(range(50)), held_after(range(50, 250))
        finally:
            tracemalloc.stop()
    assert late - early < 20_000


async def test_a_device_that_stops_ends_the_call(start, room, monkeypatch):
    monkeypatch.setattr(sound_card, "STALLED_AFTER_S", 0.1)
    room.stopped.set()
    with pytest.raises(InputError, match="has stopped"):
        await talk((await start()).url, None, SoundCard("0", "desk"), Screen(io.StringIO()))


async def test_ctrl_c_hangs_up_and_is_no_failure(start, room):
    server = await start()
    script = (
        "import sys; from tests.transports.test_talk import Room, main;"
        f"sys.modules['sounddevice'] = Room(); sys.exit(main(['talk', '{server.url}']))"
    )
    pipes = dict.fromkeys(["stdout", "stderr"], asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", script, **pipes)
    assert b"from Desk [2J" in await process.stdout.readuntil(b"Speak now")
    process.send_signal(signal.SIGINT)
    assert (await process.communicate())[1] == b"" and process.returncode == 0
    await eventually(lambda: server.gateway.admission.calls == 0)


def test_what_is_missing_is_explained(room, monkeypatch, capsys):
    def complaint(*flags):
        assert main(["talk", *flags]) == 1
        return capsys.readouterr().err

    assert re.search("cannot find the microphone.*--list-devices", complaint("--microphone", "attic"))
    assert "the schemes are" in complaint("nonsense") and room.closed
    room.devices = []
    assert "no sound device" in complaint("--list-devices")

    def no_library(name):
        raise OSError("PortAudio library not found")

    monkeypatch.setattr(importlib, "import_module", no_library)
    assert "libportaudio2" in complaint()
