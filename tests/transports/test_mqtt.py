"""MQTT through a real Mosquitto, with scripted engines."""

import asyncio
import contextlib
import logging
import re
from collections import Counter
from pathlib import Path

import pytest

from antiphon.audio import Audio
from antiphon.clients.caller import calling
from antiphon.clients.dialling import dial
from antiphon.errors import CallError, InputError
from antiphon.mqtt import link
from antiphon.server.app import Gateway
from antiphon.server.phone import leg
from antiphon.settings import Settings
from tests.scenes import COUNT
from tests.scripted import RATE
from tests.servers import eventually
from tests.transports.lines import answered_calls
from tests.transports.mosquitto import Mosquitto, needs_mosquitto

pytestmark = needs_mosquitto

OPEN, HANG_UP = {"type": "open"}, {"type": "hang_up"}


@pytest.fixture
def stopped_broker(tmp_path):
    broker = Mosquitto(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
async def broker(stopped_broker):
    await stopped_broker.start()
    return stopped_broker


@pytest.fixture
async def watcher(broker):
    async with broker.watched() as watcher:
        yield watcher


@pytest.fixture
def serve(broker, watcher, start):
    async def serve(**settings):
        server = await start(mqtt=broker.url, **settings)
        await watcher.status_is(b"online")
        return server

    return serve


@contextlib.asynccontextmanager
async def call(url, key=None):
    async with dial(url, key) as connection, calling(connection, {}) as caller:
        yield caller


async def ask(server, caller, text):
    await caller.say(Audio(server.engines.asr.speech(text), RATE))
    assert await caller.first_sound(caller.now, 30)


def refusals(server):
    text = server.gateway._series.render()[0].decode()
    return +Counter({reason: float(count) for reason, count in re.findall(r'_total{reason="(\w+)"} (\S+)', text)})


def take_warnings(caplog):
    warnings = [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]
    caplog.clear()
    return warnings


@pytest.mark.parametrize(("audio_format", "frame_bytes"), [("pcm16k", 640), ("pcmu", 160)])
async def test_a_device_is_answered_and_is_sent_no_idle_silence(serve, broker, watcher, audio_format, frame_bytes):
    server = await serve()
    server.engines.llm.answer = lambda _: "Fine."
    async with call(f"{broker.url}?device=hall&format={audio_format}") as caller:
        await caller.wait(0.4)
        assert not watcher.on("hall/speaker")
        await ask(server, caller, "Hello there.")
        assert await caller.hear_out(30)
        frames = watcher.on("hall/speaker")
        await caller.wait(0.2)
        assert frames == watcher.on("hall/speaker") and set(map(len, frames)) == {frame_bytes}
    assert server.engines.llm.prompts[-1][-1] == ("user", "Hello there.")
    assert [state["type"] for state in await watcher.events("hall/state", 2)] == ["answered", "ended"]
    assert not refusals(server)


async def test_a_call_on_another_transport_is_reported_without_its_words_or_its_caller(serve, watcher):
    server = await serve()
    async with call(f"{server.url}?name=Ada") as caller:
        await ask(server, caller, "Swordfish.")
    (ended,) = await watcher.events("/ended")
    topics = [f"antiphon/calls/{ended['call']}/{kind}" for kind in ("started", "latency", "ended")]
    assert [topic for topic, _ in watcher.seen] == ["antiphon/status", *topics] and ended["duration_ms"] > 0
    (latency,) = await watcher.events("/latency")
    assert sum(latency["parts_ms"].values()) == pytest.approx(latency["gap_ms"], abs=5)
    assert not re.search(r"Swordfish|Ada|127\.0\.0\.1", str(watcher.seen))


async def test_transcripts_are_published_on_request_unless_the_caller_objects(serve, watcher):
    server = await serve(mqtt_transcripts=True)
    server.engines.llm.answer = lambda _: "Fine."
    async with call(f"{server.url}?consent=false") as caller:
        await ask(server, caller, "Swordfish.")
    async with call(server.url) as caller:
        await ask(server, caller, "Hello.")
        assert await caller.until(lambda: len(watcher.on("/transcript")) >= 2, 30)
    turns = [(turn["role"], turn["text"]) for turn in await watcher.events("/transcript")]
    assert turns == [("user", "Hello."), ("assistant", "Fine.")]


async def test_commands_steer_a_call_on_another_transport(serve, watcher):
    server = await serve()
    async with call(server.url) as caller:
        topic = f"calls/{(await watcher.events('/started'))[0]['call']}/command"
        await watcher.send(topic, {"type": "say", "text": COUNT})
        assert await caller.first_sound(caller.now, 30)
        await watcher.send(topic, {"type": "interrupt"})
        assert await caller.until(lambda: caller.conversation.statuses_since(0) == {"cancelled"}, 30)
        await watcher.send(topic, {"type": "say", "text": "Goodbye."})
        await watcher.send(topic, HANG_UP)
        with pytest.raises(CallError, match="hung up"):
            await caller.wait(30)
    assert list(caller.conversation.utterances.values())[-1].text == "Goodbye."
    await watcher.events("/ended")
    await watcher.send(topic, HANG_UP)
    assert [error["code"] for error in await watcher.events("/errors")] == ["unknown_call"]


async def test_bad_messages_are_answered_and_counted_and_the_call_goes_on(serve, broker, watcher):
    await watcher.send("devices/ghost/control", OPEN, retain=True)
    server = await serve()
    async with call(f"{broker.url}?device=hall") as caller:
        command = f"calls/{(await watcher.events('/started'))[0]['call']}/command"
        await watcher.send(command, HANG_UP, retain=True)
        await watcher.send(command, b"x" * (link.MAX_PACKET_BYTES + 1))  # never reaches the server
        texts = [{"type": "say", "text": text} for text in (" ", 7, "x" * 2001, "\ud800")]
        for payload in (b"", b"\xff", b"[" * 50_000, {"type": "dance"}, *texts):
            await watcher.send(command, payload)
        for payload in (OPEN | {"format": "mp3"}, OPEN | {"consent": "true"}):
            await watcher.send("devices/hall/control", payload)
        for payload in (b"odd", bytes(8002)):
            await watcher.send("devices/hall/microphone", payload)
        await watcher.send("devices/hall/microphone", b"")
        await watcher.send("devices/attic/microphone", bytes(640))
        for name in ("", "x" * 65, "a b"):
            await watcher.send(f"devices/{name}/control", OPEN)
        errors = await watcher.events("/errors", 12)
        await ask(server, caller, "Hello.")
    assert Counter(error["code"] for error in errors) == {"retained": 1, "bad_command": 8, "bad_device": 3}
    codes = [state.get("code") for state in await watcher.events("hall/state", 6)]
    assert codes == [None, "bad_control", "bad_control", "bad_audio", "bad_audio", None]
    counts = {"retained": 2, "bad_command": 8, "bad_device": 3, "bad_control": 2, "bad_audio": 2, "no_call": 1}
    assert refusals(server) == {f"mqtt_{reason}": count for reason, count in counts.items()}


async def test_a_full_server_refuses_a_device_but_one_that_restarts_keeps_its_place(serve, broker, watcher):
    server = await serve(max_calls=1)
    await watcher.send("devices/hall/control", OPEN)
    await watcher.events("hall/state")
    with pytest.raises(CallError, match="limit of 1 calls"):
        async with call(broker.url):
            pass
    await watcher.send("devices/hall/control", OPEN)
    states = await watcher.events("hall/state", 3)
    assert [state["type"] for state in states] == ["answered", "ended", "answered"]
    assert states[0]["call"] == states[1]["call"] != states[2]["call"] and refusals(server) == {"server_full": 1}


async def test_a_device_that_goes_quiet_is_hung_up(serve, watcher, monkeypatch):
    monkeypatch.setattr(leg, "DEAD_AFTER_S", 0.2)
    server = await serve()
    await watcher.send("devices/hall/control", OPEN)
    assert [state["type"] for state in await watcher.events("hall/state", 2)] == ["answered", "ended"]
    assert server.gateway.admission.calls == 0


@pytest.mark.parametrize("crash", [False, True])
async def test_calls_survive_a_restart_of_the_broker(serve, broker, caplog, crash):
    server = await serve()
    async with call(broker.url) as device:
        await device.wait(0.3)
        broker.stop(crash=crash)
        async with call(server.url) as other:
            await asyncio.gather(ask(server, other, "Meanwhile."), device.wait(0.5))
        await broker.start()
        async with broker.watched() as watcher:
            assert await device.until(lambda: watcher.on("/status") and watcher.on("/microphone"), 30)
            await ask(server, device, "Again.")
    assert server.engines.llm.prompts[-1][-1] == ("user", "Again.")
    assert 1 <= len([warning for warning in take_warnings(caplog) if "No connection" in warning]) <= 4


async def test_reports_wait_for_a_broker_that_is_down_at_the_start(stopped_broker, start, caplog, monkeypatch):
    monkeypatch.setattr(link, "MAX_EVENTS", 3)
    server = await start(mqtt=stopped_broker.url)
    for _ in range(2):
        assert await server.admission() == "session.created"
        await eventually(lambda: server.gateway.admission.calls == 0)
    await eventually(lambda: caplog.records)
    with pytest.raises(CallError, match="cannot reach"):
        async with call(stopped_broker.url):
            pass
    assert len(take_warnings(caplog)) == 1
    watching, subscribe = asyncio.Event(), link.Link._subscribe

    async def after_the_watcher(*arguments):
        await watching.wait()
        await subscribe(*arguments)

    monkeypatch.setattr(link.Link, "_subscribe", after_the_watcher)
    await stopped_broker.start()
    async with stopped_broker.watched() as watcher:
        watching.set()
        await watcher.events("/ended", 2)
    assert [topic.rpartition("/")[2] for topic, _ in watcher.seen] == ["status", "ended", "started", "ended"]


async def test_the_status_goes_offline_when_the_server_stops(serve, broker, watcher):
    gateway = Gateway(Settings(mqtt=f"{broker.url}/home/voice"))
    gateway.admission.pool = (await serve()).gateway.admission.pool
    async with contextlib.AsyncExitStack() as running:
        await running.enter_async_context(gateway.carrying_calls())
        await eventually(lambda: watcher.on("home/voice/status"))
        async with call(f"{broker.url}/home/voice") as caller:
            await running.aclose()
            with pytest.raises(CallError, match="hung up"):
                await caller.wait(30)
    await watcher.status_is(b"offline")
    assert len(watcher.on("/ended")) == 1
    with pytest.raises(CallError, match="is offline"):
        async with call(f"{broker.url}/home/voice"):
            pass


async def test_the_will_tells_of_a_connection_that_breaks(serve, watcher, monkeypatch, caplog):
    clients, new_client = [], link.Link._new_client
    monkeypatch.setattr(link.Link, "_new_client", lambda self: clients.append(new_client(self)) or clients[-1])
    await serve()
    clients[0]._client.socket().shutdown(2)
    await eventually(lambda: watcher.on("/status") == [b"online", b"offline", b"online"])
    assert len(take_warnings(caplog)) == 1


async def test_tls_passwords_and_the_documented_access_rules(stopped_broker, start, caplog, monkeypatch):
    broker, manual = stopped_broker, (Path(__file__).parents[2] / "docs/mqtt.md").read_text()
    broker.lock({"antiphon": "s3cret-a", "hall": "s3cret-b"}, re.search(r"```acl\n(.*?)```", manual, re.S)[1])
    await broker.start()
    caplog.set_level(logging.DEBUG, "antiphon")
    address = f"127.0.0.1:{broker.port}"
    server = await start(mqtt=f"mqtts://antiphon@{address}", mqtt_password="s3cret-a", mqtt_ca=broker.certificate)
    await eventually(lambda: server.gateway.transports[0]._link._up)

    async def fails(url, key, cause):
        with pytest.raises(CallError, match=cause) as failure:
            async with call(url, key):
                pass
        assert "s3cret" not in str(failure.value)

    await fails(f"mqtts://hall@{address}", "s3cret-b", "certificate verify failed")
    monkeypatch.setenv("SSL_CERT_FILE", str(broker.certificate))
    await fails(f"mqtts://hall@localhost:{broker.port}", "s3cret-b", "mismatch")
    await fails(f"mqtts://hall@{address}", "s3cret-c", "Not authorized")
    async with call(f"mqtts://hall@{address}", "s3cret-b") as caller:
        await ask(server, caller, "Hello.")
    await eventually(lambda: server.gateway.admission.calls == 0)
    monkeypatch.setattr("antiphon.clients.mqtt.PATIENCE_S", 1.0)
    await fails(f"mqtts://hall@{address}?device=attic", "s3cret-b", "no server answered")
    assert server.gateway.admission.calls == 0
    assert "s3cret" not in caplog.text + server.gateway.transports[0].address


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"mqtt": "127.0.0.1:1883"}, "must look like"),
        ({"mqtt": "mqtt://127.0.0.1:s3cret"}, "must look like"),
        ({"mqtt": "mqtt://127..1"}, "must look like"),
        ({"mqtt": "mqtt://127.0.0.1/#"}, "must look like"),
        ({"mqtt": "mqtt://127.0.0.1/a/+"}, "prefix"),
        ({"mqtt": "mqtt://me:s3cret@127.0.0.1"}, "may not hold a password"),
        ({"mqtt": "mqtt://127.0.0.1", "mqtt_password": "s3cret"}, "needs a user"),
        ({"mqtt": "mqtt://127.0.0.1", "mqtt_ca": __file__}, "mqtts://"),
        ({"mqtt": "mqtts://127.0.0.1", "mqtt_ca": __file__}, "in PEM"),
    ],
)
def test_a_bad_setting_is_explained(settings, complaint):
    with pytest.raises(InputError, match=complaint) as failure:
        Gateway(Settings(**settings))
    assert "s3cret" not in str(failure.value)


async def test_a_device_is_not_taken_for_a_phone(serve, broker):
    calls = answered_calls(await serve())
    async with call(f"{broker.url}?device=15550100"):
        await eventually(lambda: calls)
    assert calls[0].details == {"transport": "mqtt", "device": "15550100"}
