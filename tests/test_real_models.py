"""`antiphon serve` with its default settings, called through OpenAI's SDK."""

import base64
import contextlib
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openai
import pytest

from antiphon.audio import Audio, decibels, join
from antiphon.audio.codecs import CODECS
from tests.takes import clear_take

pytestmark = [pytest.mark.models, pytest.mark.timeout(1800)]  # the first run downloads and converts

PCM = CODECS["audio/pcm"]
FRAME_S = 0.1


@contextlib.contextmanager
def serving():
    command = [sys.executable, "-m", "antiphon", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = next((line for line in process.stdout if line.startswith("Ready")), None)
            assert ready, "the server stopped before it was ready"
            yield process, re.search(r"ws(://\S+)/realtime", ready).expand(r"http\1")
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server():
    with serving() as started:
        yield started


@pytest.fixture
def call(server):
    with openai.OpenAI(api_key="unused", base_url=server[1]) as client, client.realtime.connect(model="any") as call:
        yield call


def append(call, samples):
    call.input_audio_buffer.append(audio=base64.b64encode(PCM.encode(Audio(samples, PCM.rate))).decode())


def read_until(call, kind):
    events = []
    while not events or not events[-1].type.endswith(kind):
        events.append(event := call.recv())
        assert not event.type.endswith(("error", "failed")), event
    return events


def test_a_spoken_question_gets_a_spoken_answer(call):
    question = clear_take("What is the capital of France?")
    samples, size = np.pad(question.at(PCM.rate), PCM.rate // 2), round(FRAME_S * PCM.rate)
    for start in range(0, len(samples), size):
        append(call, samples[start : start + size])
        time.sleep(FRAME_S)
    events = read_until(call, "response.done")
    while events[-1].response.status == "cancelled":  # it was begun in a pause of the question
        events += read_until(call, "response.done")
    heard = [event.transcript for event in events if event.type.endswith("transcription.completed")]
    assert "capital of france" in " ".join(heard).lower()
    assert "Paris" in events[-1].response.output[0].content[0].transcript
    deltas = [base64.b64decode(event.delta) for event in events if event.type == "response.output_audio.delta"]
    answer = join(PCM.decode(delta).samples for delta in deltas)
    assert len(answer) > PCM.rate / 3 and decibels(answer) > -35


@pytest.mark.parametrize("level", [0, 0.003, 0.1])
def test_silence_and_noise_give_no_words(call, level):
    call.session.update(session={"type": "realtime", "audio": {"input": {"turn_detection": None}}})
    append(call, join([np.random.default_rng(0).normal(0, level, 3 * PCM.rate)]))
    call.input_audio_buffer.commit()
    assert read_until(call, "transcription.completed")[-1].transcript == ""


def worker_of(process):
    (worker,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return Path("/proc", worker)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_neither_process_loads_torch_and_only_the_worker_loads_piper(server):
    gateway, worker = Path(f"/proc/{server[0].pid}/maps").read_text(), (worker_of(server[0]) / "maps").read_text()
    assert "libtorch" not in gateway + worker
    assert "/piper/" in worker and "/piper/" not in gateway


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_sigterm_ends_both_processes():
    with serving() as (process, _):
        worker = worker_of(process)
        process.terminate()
        assert process.wait(60) == 0 and not worker.exists()
