"""SIP against programs that others wrote: Debian's baresip-core and sip-tester."""

import asyncio
import contextlib
import gc
import json
import os
import re
import shutil
import socket
import subprocess
import sys

import numpy as np
import psutil
import pytest
import soundfile

from antiphon.audio import Audio, join
from antiphon.audio.files import read_audio
from antiphon.metrics.quality.edits import error_rates
from antiphon.server.phone import leg
from antiphon.sip import transactions
from antiphon.sip.answering import IncomingCall
from tests.servers import eventually
from tests.takes import clear_take, recogniser
from tests.transports.lines import sounding_s, spoken
from tests.transports.sip_peer import exchange, free_port


def needs(program, package):
    missing = not shutil.which(program) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"needs {program} on PATH, from Debian's package {package}")


needs_baresip, needs_sipp = needs("baresip", "baresip-core"), needs("sipp", "sip-tester")

RATES = {"PCMU": 8000, "PCMA": 8000, "G722": 16000}
BARESIP_CONFIG = """
sip_listen 127.0.0.1:{port}
net_interface 127.0.0.1
dns_server 127.0.0.1:{port}
rtp_ports 21000-29000
module_path /usr/lib/baresip/modules
module g711.so
module g722.so
module aufile.so
module aubridge.so
module sndfile.so
module_tmp account.so
module_app menu.so
module_app ctrl_tcp.so
ctrl_tcp_listen 127.0.0.1:{control}
audio_source aufile,{folder}/said.wav
audio_player aubridge,nowhere
audio_alert aubridge,nowhere
snd_path {folder}
"""


class Baresip:
    def __init__(self, folder, port, writer):
        self.folder, self.address, self.events, self._writer = folder, f"sip:555@127.0.0.1:{port}", [], writer

    def command(self, name, parameter=""):
        text = json.dumps({"command": name, "params": parameter})
        self._writer.write(f"{len(text)}:{text},".encode())

    async def listen(self, reader):
        while True:
            size = int((await reader.readuntil(b":"))[:-1])
            self.events.append(json.loads((await reader.readexactly(size + 1))[:-1]))

    def told(self, kind):
        return [event.get("param") for event in self.events if event.get("type") == kind]

    def recording(self):
        """Whole only once the call is over."""
        (path,) = self.folder.glob("dump-*-dec.wav")
        return read_audio(path)


@contextlib.asynccontextmanager
async def baresip(folder, codec="PCMU", says=()):
    """It answers by itself, and says its words a second into each call."""
    folder.mkdir()
    port, control, rate = free_port(), free_port(socket.SOCK_STREAM), RATES[codec]
    soundfile.write(folder / "said.wav", np.pad(join([says]), (rate, 120 * rate)), rate, "PCM_16")
    (folder / "config").write_text(BARESIP_CONFIG.format(port=port, control=control, folder=folder))
    (folder / "accounts").write_text(f"<sip:555@127.0.0.1>;regint=0;answermode=auto;audio_codecs={codec}/{rate}/1\n")
    with (folder / "log").open("w") as log:
        process = await asyncio.create_subprocess_exec(
            "baresip", "-f", folder, "-s", "-4", "-t", "120", stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        async with asyncio.timeout(20):
            while True:
                with contextlib.suppress(ConnectionError):
                    reader, writer = await asyncio.open_connection("127.0.0.1", control)
                    break
                await asyncio.sleep(0.05)
        softphone = Baresip(folder, port, writer)
        listening = asyncio.create_task(softphone.listen(reader))
        with contextlib.closing(writer):
            try:
                yield softphone
            finally:
                listening.cancel()
    finally:
        process.kill()
        await process.wait()


@needs_baresip
async def test_baresip_calls_presses_keys_holds_and_is_transferred_to_another(start, tmp_path):
    pbx = await exchange(start)
    words = spoken(pbx.engines, "Hello there.")
    async with baresip(tmp_path / "caller", "PCMA", words) as caller, baresip(tmp_path / "desk", "PCMA") as desk:
        caller.command("dial", pbx.transport.address)
        await eventually(lambda: pbx.said[:2] == ["Hello there.", "You said Hello there."])
        caller.command("sndcode", "#")
        await eventually(lambda: "(On the keypad) #" in pbx.said)
        pbx.calls[0].press("1*")
        await eventually(lambda: caller.told("CALL_DTMF_START") == ["1", "*"])
        (call,) = pbx.endpoint.calls.values()
        caller.command("hold")
        await eventually(lambda: call.media.remote.holds)
        caller.command("resume")
        await eventually(lambda: not call.media.remote.holds)
        pbx.calls[0].transfer(desk.address)
        await eventually(lambda: desk.told("CALL_ESTABLISHED") and pbx.idle)
    assert not pbx.refusals


@needs_baresip
async def test_a_call_is_placed_to_baresip(start, tmp_path):
    pbx = await exchange(start, greeting="Good day.")
    async with baresip(tmp_path / "callee", "G722", spoken(pbx.engines, "Who is it?", 16000)) as callee:
        placed = await pbx.server.post("/sip/calls", json={"to": callee.address})
        await eventually(lambda: "You said Who is it?" in pbx.said)
        await pbx.server.post(f"{placed.headers['Location']}/hangup")
        await eventually(lambda: callee.told("CALL_CLOSED") and pbx.idle)
        assert callee.recording().rate == 16000 and sounding_s(callee.recording().resampled(8000).samples) > 1


def calls_in_memory(endpoint):
    gc.collect()
    return sum(type(kept) is IncomingCall and kept._endpoint is endpoint for kept in gc.get_objects())


@needs_sipp
async def test_sipp_completes_200_calls_and_nothing_leaks(start, tmp_path, monkeypatch):
    monkeypatch.setattr(transactions, "TIMEOUT_S", 5)
    monkeypatch.setattr(leg, "DEAD_AFTER_S", 5)  # asyncio keeps a cancelled timer, and so its call, until it is due
    pbx = await exchange(start, max_calls=100, greeting="Good day to you.", rtp_ports="19100-19299")
    tasks, files = asyncio.all_tasks(), psutil.Process().num_fds()
    command = ["sipp", "-sn", "uac", f"127.0.0.1:{pbx.endpoint.address[1]}", "-i", "127.0.0.1", "-ci", "127.0.0.1"]
    command += ["-p", str(free_port()), "-mi", "127.0.0.1", "-mp", "19400", "-rtp_echo", "-nostdin"]
    command += ["-m", "200", "-r", "40", "-l", "10", "-d", "200", "-timeout", "90", "-timeout_error"]
    run = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, capture_output=True, text=True)
    totals = dict(re.findall(r"(Successful|Failed) call +\| +\d+ +\| +(\d+)", run.stdout))
    assert (run.returncode, totals) == (0, {"Successful": "200", "Failed": "0"}), run.stderr
    await eventually(lambda: pbx.idle and not pbx.endpoint.incoming and not pbx.endpoint.outgoing)
    assert len(pbx.calls) == 200 and pbx.engines.llm.open_chats == pbx.engines.tts.open_speakers == 0
    assert asyncio.all_tasks() == tasks and psutil.Process().num_fds() <= files
    pbx.calls.clear()
    await eventually(lambda: not calls_in_memory(pbx.endpoint))


@pytest.fixture(scope="module")
def real_server(tmp_path_factory):
    records = tmp_path_factory.mktemp("records")
    command = [sys.executable, "-m", "antiphon", "serve", "--port", "0", "--sip", "127.0.0.1:0"]
    command += ["--record", records, "--record-all"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"sip:\S+", line))), records
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def question():
    return clear_take("What is the capital of Japan?", 8000)


@needs_baresip
@pytest.mark.models
@pytest.mark.timeout(1800)  # the first run downloads and converts
@pytest.mark.parametrize("codec", ["PCMU", "G722"])
async def test_baresip_records_an_intelligible_answer_from_real_engines(real_server, question, tmp_path, codec):
    (address, records), rate = real_server, RATES[codec]
    earlier = set(records.rglob("*.jsonl"))

    def answered():
        """The file's header is not final while it grows."""
        recorded = b"".join(path.read_bytes()[44:] for path in caller.folder.glob("dump-*-dec.wav"))
        loud = np.abs(np.frombuffer(recorded[: len(recorded) // 2 * 2], "<i2")) > 500
        return loud.sum() > rate / 10 and not loud[-2 * rate :].any()

    async with baresip(tmp_path / "caller", codec, question.resampled(rate).samples) as caller:
        caller.command("dial", address)
        async with asyncio.timeout(90):
            while not answered():
                await asyncio.sleep(0.5)
        caller.command("hangup")
        await eventually(lambda: caller.told("CALL_CLOSED"))
        recording = caller.recording()
    heard = recogniser().transcribe(Audio(recording.samples[: 25 * rate], rate).resampled(16000), "").text
    (timeline,) = set(records.rglob("*.jsonl")) - earlier
    entries = [entry for entry in map(json.loads, timeline.read_text().splitlines()) if entry.get("type") == "said"]
    asked, said = ("".join(entry["text"] for entry in entries if entry["side"] == side) for side in ("user", "agent"))
    print(f"{codec}: asked {asked!r}, said {said!r}, heard {heard!r}")
    assert recording.rate == rate and "capital of japan" in asked.lower() and "Tokyo" in said
    assert error_rates([said], [heard])[1] < 35  # percent of the characters; of so few words, one slip is too much
