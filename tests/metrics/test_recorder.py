import json
import stat
import subprocess
import sys
import threading

import numpy as np
import pytest
import soundfile

from antiphon.audio import Audio
from antiphon.audio.files import read_audio
from antiphon.metrics.prometheus import Series
from antiphon.metrics.recorder import RATE, Recorder
from antiphon.server.observers import Observers, opening_for, says_no
from antiphon.settings import Settings
from antiphon.timeline import ENTRY, Opening, Tick, Voice, Work

OPENING = Opening("call", "2027-01-02T10:00:00+00:00", "given", {})
# Records noise for ten seconds of the call's clock, and then does what it is told.
SCRIPT = """
import os, resource, signal, sys, time
from pathlib import Path
import numpy as np
from antiphon.audio import Audio
from antiphon.metrics.recorder import Recorder
from antiphon.timeline import Opening, Tick, Voice
if sys.argv[2] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
recorder = Recorder(Path(sys.argv[1]), Opening("call", "", "given", {}))
for step in range(40):
    recorder.tape("user", step / 4, Audio(np.random.normal(0, 0.1, 4000).astype("f"), 16000))
    recorder(Tick((step + 1) / 4))
recorder(Voice("user", True, 9.9))
if sys.argv[2] == "kill":
    while b"voice" not in b"".join(path.read_bytes() for path in Path(sys.argv[1]).glob("*.jsonl")):
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGKILL)
recorder(Tick(10, last=True))
"""


def finish():
    for thread in threading.enumerate():
        if thread.name == "recorder":
            thread.join()


def test_each_side_lands_on_its_channel_at_its_time(tmp_path):
    recorder = Recorder(tmp_path, OPENING)
    for hop in range(100):
        recorder.tape("user", 0.5 + hop / 100, Audio(np.full(160, 0.25, np.float32), 16000))
        if hop % 25 == 0:
            recorder(Tick(0.5 + hop / 100))
    recorder.tape("agent", 2, Audio(np.full(4000, -0.5, np.float32), 8000))
    for entry in (Voice("agent", True, 2), Work("tts", 0, 1), Tick(3, last=True)):
        recorder(entry)
    finish()
    sound, rate = soundfile.read(tmp_path / "call.flac")
    assert (rate, len(sound)) == (RATE, 3 * RATE)
    for channel, start, end in ((sound[:, 0], 0.5, 1.5), (-sound[:, 1] / 2, 2, 2.5)):
        loud = np.flatnonzero(channel > 0.2)
        assert (loud[0] / RATE, loud[-1] / RATE) == pytest.approx((start, end), abs=0.002)
        assert np.diff(loud).max() == 1
    stored = [ENTRY.validate_json(line) for line in (tmp_path / "call.jsonl").read_bytes().splitlines()]
    assert stored == [OPENING, Tick(1), Voice("agent", True, 2), Tick(3, last=True)]
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("record_all", "consent", "stored"),
    [
        (False, "", []),
        (False, "true", ["given"]),
        (True, "", ["not_given"]),
        (True, "true", ["given"]),
        (True, "false", []),
    ],
)
def test_a_call_is_stored_only_with_consent_or_when_all_are(tmp_path, record_all, consent, stored):
    query = {"consent": consent}
    observers = Observers(
        Settings(record=tmp_path, record_all=record_all),
        Series(1),
        opening_for(query, {}),
        [],
        objects=says_no(query, "consent"),
    )
    observers.write(Tick(1, last=True))
    finish()
    assert [json.loads(path.read_text().splitlines()[0])["consent"] for path in tmp_path.glob("*.jsonl")] == stored
    assert len(list(tmp_path.iterdir())) == 2 * len(stored)


def test_a_killed_server_leaves_all_but_the_last_second(tmp_path):
    assert subprocess.run([sys.executable, "-c", SCRIPT, tmp_path, "kill"]).returncode == -9
    assert 9.25 <= read_audio(tmp_path / "call.flac").seconds <= 10  # the next tick was up to 0.25 s away
    assert ENTRY.validate_json((tmp_path / "call.jsonl").read_bytes().splitlines()[-1]) == Voice("user", True, 9.9)


def test_a_full_disk_stops_the_recording_with_one_line_and_keeps_its_start(tmp_path):
    run = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path, "full"], capture_output=True, text=True)
    assert run.returncode == 0
    assert "has stopped, and the call goes on" in run.stderr and run.stderr.count("\n") == 1
    assert 0.5 < read_audio(tmp_path / "call.flac").seconds < 3
