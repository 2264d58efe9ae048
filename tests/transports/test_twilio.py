"""Twilio, against a mock written from its documentation."""

import asyncio
import base64
import contextlib
import hmac
import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from starlette.applications import Starlette
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from antiphon.audio import Audio
from antiphon.clients.caller import calling
from antiphon.clients.dialling import dial
from antiphon.errors import CallError
from antiphon.server import serving
from antiphon.server.app import Gateway
from antiphon.server.phone.twilio import stream
from antiphon.settings import Settings
from tests import scripted
from tests.scenes import COUNT
from tests.scripted import AGENT_WORD_S, RATE
from tests.servers import Server, eventually
from tests.transports.lines import PCMU, answered_calls, refusals, said, spoken

TOKEN = "token"
CALL = {"CallSid": "CA1", "From": "+14155550199", "To": "+14155550100", "Direction": "inbound", "ToCity": ""}


def signed(url, fields=(), token=TOKEN):
    text = url + "".join(name + value for name, value in sorted(dict(fields).items()))
    return {"X-Twilio-Signature": base64.b64encode(hmac.digest(token.encode(), text.encode(), "sha1")).decode()}


async def ring(server, fields=CALL, path="/twilio/voice", known_as=None):
    answer = await server.post(path, headers=signed(known_as or server.http + path, fields), data=fields)
    assert answer.status_code == 200 and answer.headers["content-type"].startswith("text/xml")
    return ElementTree.fromstring(answer.content)


def stream_url(server):
    return f"ws://127.0.0.1:{server.port}/twilio/stream"


class Twilio:
    """It plays only when the test says so."""

    def __init__(self, socket):
        self.socket, self.events = socket, []
        self.received_s, self.marks = 0.0, []
        self.reading = asyncio.create_task(self._read())

    async def _read(self):
        with contextlib.suppress(ConnectionClosed):
            async for text in self.socket:
                message = json.loads(text)
                assert isinstance(text, str) and message["streamSid"] == "MZ1"
                self.events.append(message["event"])
                if message["event"] == "media":
                    self.received_s += len(base64.b64decode(message["media"]["payload"])) / 8000
                elif message["event"] == "mark":
                    self.marks.append((self.received_s, message["mark"]["name"]))
                else:
                    assert message == {"event": "clear", "streamSid": "MZ1"}
                    await self.play_until(self.received_s)

    async def send(self, event, **part):
        await self.socket.send(json.dumps({"event": event, "sequenceNumber": "1", "streamSid": "MZ1", event: part}))

    async def play_until(self, seconds):
        while self.marks and self.marks[0][0] <= seconds:
            await self.send("mark", name=self.marks.pop(0)[1])

    async def speak(self, samples):
        data = PCMU.encode(Audio(np.pad(samples, 4000), 8000))
        for start in range(0, len(data), 160):
            payload = base64.b64encode(data[start : start + 160]).decode()
            await self.send("media", track="inbound", chunk="1", timestamp="0", payload=payload)
            await asyncio.sleep(0.02)


@contextlib.asynccontextmanager
async def streaming(server, orders):
    parameters = {each.get("name"): each.get("value") for each in orders.iter("Parameter")}
    headers = signed(orders.find("Connect/Stream").get("url"))
    async with connect(stream_url(server), additional_headers=headers, proxy=None) as socket:
        twilio = Twilio(socket)
        await socket.send(json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"}))
        await twilio.send("start", streamSid="MZ1", accountSid="AC1", callSid="CA1", customParameters=parameters)
        yield twilio
    await twilio.reading


@contextlib.asynccontextmanager
async def in_a_call(start, fields=CALL, **settings):
    server = await start(twilio_auth_token=TOKEN, **settings)
    calls = answered_calls(server)
    async with streaming(server, await ring(server, fields)) as twilio:
        await eventually(lambda: calls)
        yield server, twilio, calls[0]
    await eventually(lambda: server.gateway.admission.calls == 0)


@pytest.mark.parametrize(("direction", "person"), [("inbound", "From"), ("outbound-api", "To")])
async def test_a_turn_is_answered_by_an_agent_that_knows_the_number(start, direction, person):
    async with in_a_call(start, CALL | {"Direction": direction, "consent": "yes"}) as (server, twilio, call):
        await twilio.speak(spoken(server.engines, "Hello."))
        await eventually(lambda: twilio.received_s)
        assert server.engines.llm.prompts[-1][0][1].endswith(f"number is {CALL[person]}.")
        assert said(call)[0] == "Hello."
        await twilio.send("stop", accountSid="AC1", callSid="CA1")
        await twilio.reading
    about = {"transport": "twilio", "call_sid": "CA1", "direction": direction}
    assert call.details == about | {"from": CALL["From"], "to": CALL["To"]}


@pytest.mark.parametrize(("lead_ms", "lead_s"), [(None, 0.22), (100, 0.1)])
async def test_the_lead_is_the_remote_one_even_on_loopback(start, lead_ms, lead_s):
    async with in_a_call(start, lead_ms=lead_ms) as (_, _, call):
        assert call._call.driver._lead_s == lead_s


@pytest.mark.parametrize(("reply", "by_key"), [(COUNT, False), (COUNT, True), ("one two three four.", False)])
async def test_an_interruption_clears_and_the_history_keeps_what_the_marks_say_was_heard(start, reply, by_key):
    async with in_a_call(start) as (server, twilio, call):
        server.engines.llm.answer = lambda text: "Fine."
        call.say(reply)
        await eventually(lambda: twilio.received_s > 3.9 * AGENT_WORD_S)
        await twilio.play_until(2 * AGENT_WORD_S)
        if by_key:
            await twilio.send("dtmf", track="inbound_track", digit="#")
        else:
            await twilio.speak(spoken(server.engines, "Stop."))
        await eventually(lambda: said(call)[-1] == "Fine." and "clear" in twilio.events)
        asked = [text for _, text in server.engines.llm.prompts[-1][1:]]
        assert said(call)[:2] == ["one two", "(On the keypad) #" if by_key else "Stop."]
        assert asked[0] == "one two" and call.turns[0].interrupted and twilio.events.count("clear") == 1
    assert said(call)[-1] != "Fine."  # the marks that `clear` sent back did not vouch for it


async def test_the_hang_up_waits_for_the_last_mark(start, monkeypatch):
    monkeypatch.setattr(stream, "LAST_MARK_WITHIN_S", 100)
    async with in_a_call(start) as (_, twilio, call):
        call.say("Bye.")
        call.hang_up()
        await eventually(lambda: twilio.marks)
        assert not (await asyncio.wait([twilio.reading], timeout=1.2))[0]
        await twilio.play_until(twilio.received_s)
        await asyncio.wait_for(twilio.reading, stream.DEAD_AFTER_S / 2)
    assert said(call) == ["Bye."] and "clear" not in twilio.events


async def test_the_hang_up_does_not_wait_for_ever(start, monkeypatch):
    monkeypatch.setattr(stream, "LAST_MARK_WITHIN_S", 0.1)
    async with in_a_call(start) as (_, twilio, call):
        call.say("Bye.")
        call.hang_up()
        await asyncio.wait_for(twilio.reading, stream.DEAD_AFTER_S / 2)
    assert twilio.marks and twilio.socket.close_code == 1000


async def test_a_dead_line_is_hung_up(start, monkeypatch):
    monkeypatch.setattr(stream, "DEAD_AFTER_S", 1)
    async with in_a_call(start) as (_, twilio, _):
        await twilio.reading
    assert twilio.socket.close_code == 1000


async def test_bad_messages_are_counted_and_the_call_goes_on(start):
    bad = ["", "[]", "[" * 5000, b"\xff", '{"event": "media"}', '{"event": "media", "media": {"payload": "a"}}']
    bad += ['{"event": "mark", "mark": {"name": "x"}}', '{"event": "dtmf", "dtmf": {"digit": 1}}', '{"event": "new"}']
    async with in_a_call(start) as (server, twilio, call):
        for text in bad:
            await twilio.socket.send(text)
        await twilio.send("media", payload="")
        for digit in "4#":
            await twilio.send("dtmf", track="inbound_track", digit=digit)
        await eventually(lambda: twilio.received_s)
        assert said(call)[0] == "(On the keypad) 4#" and refusals(server) == {"twilio_malformed": len(bad)}


async def test_what_twilio_did_not_sign_is_refused(start):
    server = await start(twilio_auth_token=TOKEN)
    url = f"{server.http}/twilio/voice"
    wrong = [{}, signed(url, CALL, "other"), signed(url, CALL | {"From": "+1"}), signed(f"{url}?a=b", CALL)]
    for headers in wrong:
        answer = await server.post("/twilio/voice", headers=headers, data=CALL)
        assert answer.status_code == 403 and "127.0.0.1" not in answer.text
    assert (await server.post("/twilio/voice", content=b"\xff=1&" * 1000)).status_code == 400
    for headers in [{}, signed(stream_url(server), token="other")]:
        with pytest.raises(InvalidStatus, match="403"):
            await connect(stream_url(server), additional_headers=headers, proxy=None)
    assert refusals(server) == {"twilio_unsigned": 6, "twilio_malformed": 1}


async def test_urls_come_from_the_public_url_and_a_name_stays_text(start):
    server = await start(twilio_auth_token=TOKEN, api_key="key", public_url="https://example.com/voice/")
    name, path = '"/><Dial>&é', "/twilio/voice?line=2"
    orders = await ring(server, CALL | {"From": name}, path, f"https://example.com/voice{path}")
    assert [verb.tag for verb in orders] == ["Connect", "Hangup"]
    assert orders.find(".//Parameter[@name='from']").get("value") == name
    url = orders.find("Connect/Stream").get("url")
    assert url == "wss://example.com/voice/twilio/stream"
    for known_as in (url, f"{url}/"):
        async with connect(stream_url(server), additional_headers=signed(known_as), proxy=None) as socket:
            await socket.send('{"event": "media"}')  # before any start
            await socket.wait_closed()
    assert refusals(server) == {"twilio_malformed": 2}


async def test_a_full_server_is_busy(start):
    server = await start(twilio_auth_token=TOKEN, max_calls=1)
    answered_earlier = await ring(server)
    async with server.dial():
        assert [(verb.tag, verb.attrib) for verb in await ring(server)] == [("Reject", {"reason": "busy"})]
        with pytest.raises(InvalidStatus, match="503"):
            await streaming(server, answered_earlier).__aenter__()
        with pytest.raises(CallError, match="is busy"):
            await dial(f"twilio+{server.http}", TOKEN).__aenter__()
    assert refusals(server) == {"server_full": 3}


async def test_our_client_interrupts_an_app_that_is_mounted_under_a_path():
    settings, engines = Settings(port=0, twilio_auth_token=TOKEN), scripted.engines()
    gateway, outer = Gateway(settings), Starlette()
    outer.mount("/voice", gateway.app)
    gateway.app, engines.llm.answer = outer, lambda text: COUNT if text == "Count." else "Fine."
    with serving.listen(settings) as listener:
        server = Server(gateway, engines, listener)
        calls = answered_calls(server)
        async with (
            scripted.pool(engines) as gateway.admission.pool,
            serving.answering(gateway, listener),
            dial(f"twilio+{server.http}/voice", TOKEN) as line,
            calling(line, {}) as caller,
        ):
            await caller.say(Audio(engines.asr.speech("Count."), RATE))
            assert await caller.first_sound(caller.now, 30)
            await caller.wait(1.5)
            await caller.say(Audio(engines.asr.speech("Stop."), RATE))
            assert await caller.until(lambda: said(calls[0])[-1] == "Fine.", 30)
            calls[0].hang_up()
            with pytest.raises(CallError, match="hung up"):
                await caller.wait(30)
    count, cut, *rest = said(calls[0])
    assert [count, *rest] == ["Count.", "Stop.", "Fine."] and COUNT.startswith(cut) and cut != COUNT


async def test_our_client_says_why_it_cannot_call(start):
    server, plain = await start(twilio_auth_token=TOKEN), await start()
    for url, key, cause in [
        (server.http, None, "needs the server's Twilio auth token"),
        (server.http, "other", "HTTP 403"),
        (plain.http, TOKEN, "HTTP 404"),
        ("http://", TOKEN, "must look like"),
    ]:
        with pytest.raises(CallError, match=cause):
            await dial(f"twilio+{url}", key).__aenter__()


def test_a_missing_extra_names_the_command():
    code = "import sys; sys.modules['twilio'] = None; import antiphon.carriers.twilio"
    assert (
        'pip install ".[twilio]"' in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
