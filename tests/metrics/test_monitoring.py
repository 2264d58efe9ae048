"""The files under docker/, held to a real Prometheus that scrapes a call on loopback."""

import asyncio
import contextlib
import json
import math
import os
import shutil
import socket
import string
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from antiphon.audio import Audio
from antiphon.clients.caller import calling
from antiphon.clients.websocket import dial
from antiphon.engines.worker import client as worker
from antiphon.metrics.prometheus import Series
from antiphon.metrics.report import people
from antiphon.server import serving
from antiphon.server.app import Gateway
from antiphon.server.invitation import url_of
from antiphon.settings import Settings
from tests import scripted

DOCKER = Path(__file__).parents[2] / "docker"
PANELS = json.loads((DOCKER / "grafana/dashboards/antiphon.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel.get("targets", [])]
KEY = "secret"
GRAFANA_VARIABLES = {"instance": ".+", "window": "5m", "__range": "5m", "__rate_interval": "5m"}

needs_prometheus = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")) and not os.environ.get("CI"),
    reason="needs prometheus and promtool on PATH; Debian's package prometheus has both",
)


def promtool(*arguments, stdin=None):
    done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, check=False)
    return done.returncode, (done.stdout + done.stderr).decode()


def configure(folder, target):
    """The shipped configuration, with only its target, key and interval changed."""
    shutil.copytree(DOCKER / "prometheus", folder, dirs_exist_ok=True)
    (folder / "api_key").write_text(f"{KEY}\n")
    config = folder / "prometheus.yml"
    text = config.read_text()
    for shipped, adapted in ("127.0.0.1:8000", target), ("15s", "1s"):
        assert shipped in text
        text = text.replace(shipped, adapted)
    config.write_text(text)
    return config


@needs_prometheus
def test_promtool_accepts_the_series():
    assert promtool("check", "metrics", stdin=Series(max_calls=1).render()[0]) == (0, "")


@needs_prometheus
def test_promtool_accepts_the_configuration(tmp_path):
    status, output = promtool("check", "config", configure(tmp_path, "127.0.0.1:8000"))
    assert status == 0, output


@needs_prometheus
def test_the_alert_rules_pass_their_unit_tests():
    status, output = promtool("test", "rules", DOCKER / "prometheus/alerts_test.yml")
    assert status == 0, output


class Prometheus:
    def __init__(self, address, process):
        self._address, self._process = address, process
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    async def values(self, query):
        url = f"http://{self._address}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
        with await asyncio.to_thread(self._opener.open, url) as response:
            return [float(series["value"][1]) for series in json.load(response)["data"]["result"]]

    async def until(self, query):
        async with asyncio.timeout(60):
            while True:
                assert self._process.poll() is None, "Prometheus has stopped"
                with contextlib.suppress(OSError):  # it is still starting
                    if await self.values(query):
                        return
                await asyncio.sleep(0.2)


@contextlib.contextmanager
def scraping(folder, target):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    flags = {"config.file": configure(folder, target), "storage.tsdb.path": folder / "data"}
    flags |= {"web.listen-address": address, "log.level": "warn"}
    with subprocess.Popen(["prometheus", *(f"--{name}={value}" for name, value in flags.items())]) as process:
        try:
            yield Prometheus(address, process)
        finally:
            process.kill()


def reporting_work(engines):
    """Real engines run in a worker, which tells the call of each step. These have none, so the test stands in."""

    def report(engine):
        worker.observer.get()(engine, 0.002, 0.01, True)

    def reporting(engine, method):
        return lambda *arguments: report(engine) or method(*arguments)

    engines.asr.transcribe = reporting("asr", engines.asr.transcribe)
    engines.turn.judge = reporting("turn", engines.turn.judge)
    engines.llm.generate = reporting("llm", engines.llm.generate)
    engines.tts.say = reporting("tts", engines.tts.say)
    return engines


async def converse(url, engines):
    """The user asks, nods during the long reply, and then interrupts it."""
    engines.llm.answer = lambda text: "word " * 200 if "story" in text else "Very well."
    async with dial(url, KEY) as connection, calling(connection, {}) as caller:

        async def say(text, then_wait):
            await caller.say(Audio(engines.asr.speech(text), scripted.RATE))
            assert await caller.first_sound(caller.now, 30) is not None
            await caller.wait(then_wait)

        await caller.wait(0.5)
        await say("Tell me a story.", 1.5)
        await say("Yeah.", 2)
        await say("Wait stop that is enough.", 0)
        assert await caller.hear_out(30)


@needs_prometheus
async def test_every_query_of_the_dashboard_has_data_after_one_call(tmp_path):
    settings = Settings(port=0, api_key=KEY)
    gateway = Gateway(settings)
    engines = reporting_work(scripted.engines())

    with serving.listen(settings) as listener, scraping(tmp_path, f"127.0.0.1:{listener.getsockname()[1]}") as store:
        async with scripted.pool(engines) as gateway.admission.pool, serving.answering(gateway, listener):
            await store.until("antiphon_calls_total == 0")  # a rate needs a sample from before the call
            await converse(url_of(listener), engines)
            await store.until("antiphon_calls_total == 1 and antiphon_live_calls == 0")
            answers = {
                query: await store.values(string.Template(query).substitute(GRAFANA_VARIABLES)) for query in QUERIES
            }
            happened = [
                'antiphon_responses_total{outcome="completed"}',
                'antiphon_backchannels_total{side="user"}',
                'antiphon_contests_total{outcome="interrupted"}',
            ]
            assert [series for series in happened if not await store.values(f"{series} > 0")] == []

    assert answers
    assert {
        query: values for query, values in answers.items() if not values or not all(map(math.isfinite, values))
    } == {}


def test_the_dashboard_shows_the_same_people_as_the_reports():
    figures = [*people.PER_MINUTE.values(), *people.PERCENT.values(), people.WORDS_PER_MINUTE]
    assert [query for query in QUERIES if query.startswith("vector")] == [f"vector({figure})" for figure in figures]
