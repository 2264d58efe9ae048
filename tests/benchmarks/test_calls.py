import asyncio

import pytest
import soundfile

from antiphon.audio import Audio
from antiphon.benchmarks.calls import Rig, Server, Unreachable
from antiphon.benchmarks.calls import server as servers
from antiphon.benchmarks.runs import Item, System
from antiphon.clients import websocket
from antiphon.errors import CallError
from antiphon.settings import Settings
from tests.clients.peer import URL, Peer, answer_calls, speech
from tests.scripted import RATE


def rig_of(server, folder):
    return Rig(server, Item("../item"), folder)


async def test_a_content_call_commits_its_turns(start, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "SETTLE_S", 0.2)
    running = await start(api_key="sesame")
    server, say = Server(running.url, "sesame", Settings()), running.engines.asr.speech
    system = await server.probe(commits=True)
    assert (system.commits, system.engines["llm"]) == (True, "llm")
    running.engines.llm.answer = lambda text: "word " * 30
    rig = rig_of(server, tmp_path)
    async with rig.talk() as talk:
        await talk.remember("user", Audio(say("earlier"), RATE))
        await talk.remember("assistant", "Go on.")
        reply = await talk.ask(Audio(say("why? then"), RATE), "Pick one.")
    assert running.engines.llm.prompts[-1][-4:] == [
        ("user", "earlier"),
        ("assistant", "Go on."),
        ("user", "why? then"),
        ("user", "Pick one."),
    ]
    assert (reply.heard, len(reply.text.split()), reply.unanswered) == ("why? then", 30, False)
    assert soundfile.info(tmp_path / rig.calls[0].recording).duration > reply.audio.seconds > 8.5
    assert rig.calls[0].gaps_ms == [round(reply.gap_s * 1000)]

    async with rig.talk(spoken=False, max_tokens=2) as talk:
        replies = [await talk.ask(text=text) for text in ("One?", "Two?")]
    assert [(reply.text, reply.audio.seconds) for reply in replies] == [("word word", 0)] * 2
    assert len(rig.calls[1].text_gaps_ms) == 2

    running.engines.llm.answer = lambda text: []
    async with rig.talk() as talk:
        assert (await talk.ask(text="Well?")).unanswered


@pytest.mark.looptime
@pytest.mark.parametrize(
    ("clip", "heard"), [(speech(0.6), "Question 1?"), (speech(1, 0.5, 1), "Question 1? Question 2?")]
)
async def test_a_server_that_ignores_commits_detects_the_turns_itself(monkeypatch, tmp_path, clip, heard):
    peers, server = answer_calls(monkeypatch, gap_s=0.3), Server(URL, None, Settings())
    assert not (await server.probe(commits=True)).commits
    async with (rig := rig_of(server, tmp_path)).talk() as talk:
        reply = await talk.ask(clip)
    assert (reply.text, reply.heard) == ("Hello there.", heard)
    assert reply.audio.seconds == pytest.approx(1, abs=0.01)
    assert not {"response.create", "input_audio_buffer.commit"} & {event["type"] for event in peers[1].received}
    assert rig.calls[0].percent["gap"] > 0


@pytest.mark.looptime
async def test_no_reply_is_a_result(monkeypatch, tmp_path):
    answer_calls(monkeypatch)
    async with (rig := rig_of(Server(URL, None, Settings()), tmp_path)).talk() as talk:
        reply = await talk.ask(speech(0.6))
    assert (reply.unanswered, reply.gap_s, rig.calls[0].answered) == (True, None, [False])


@pytest.mark.looptime
async def test_on_a_line_with_no_events_the_reply_is_transcribed_and_text_is_refused(monkeypatch, tmp_path):
    answer_calls(monkeypatch, gap_s=0.3)
    emit = Peer.emit
    carried = ("session.updated", "response.output_audio.delta")
    monkeypatch.setattr(Peer, "emit", lambda peer, kind, **fields: kind in carried and emit(peer, kind, **fields))
    server = Server(URL, None, Settings())
    server.system, server.transcribe = System(events=False), lambda audio: f"{audio.seconds:.0f} second"
    async with rig_of(server, tmp_path).talk() as talk:
        assert (await talk.ask(speech(0.6))).text == "1 second"
        with pytest.raises(CallError, match="carries no text"):
            await talk.ask(text="Hello")


def answer_one_at_a_time(monkeypatch, taken, too_slow=False):
    async def connect(url, **options):
        peer = Peer()
        if taken and too_slow:
            raise TimeoutError
        if taken:
            peer.emit("error", error={"type": "session_limit_reached", "message": "All slots are in use."})
        else:
            taken.append(peer)
            peer.close = lambda: asyncio.sleep(0, taken.clear())
        return peer

    monkeypatch.setattr(websocket, "connect", connect)


@pytest.mark.looptime
@pytest.mark.parametrize("too_slow", [False, True])
async def test_calls_queue_for_one_slot_however_long_the_runs_own_calls_hold_it(monkeypatch, too_slow):
    answer_one_at_a_time(monkeypatch, [], too_slow)
    server = Server(URL, None, Settings())

    async def call(delay):
        await asyncio.sleep(delay)
        async with server.call({}):
            await asyncio.sleep(2 * servers.FULL_FOR_S)
        return asyncio.get_running_loop().time()

    ends = sorted(await asyncio.gather(call(0), call(1), call(1)))
    assert ends[2] - ends[0] == pytest.approx(4 * servers.FULL_FOR_S, abs=3)


@pytest.mark.looptime
async def test_a_server_that_stays_full_stops_the_run(monkeypatch):
    answer_one_at_a_time(monkeypatch, ["somebody else"])
    with pytest.raises(Unreachable, match=r"All slots .* after 120 s"):
        await Server(URL, None, Settings()).probe(commits=False)


@pytest.mark.looptime
async def test_an_unreachable_server_stops_the_run_at_once(monkeypatch):
    async def connect(url, **options):
        raise ConnectionRefusedError

    monkeypatch.setattr(websocket, "connect", connect)
    began = asyncio.get_running_loop().time()
    with pytest.raises(Unreachable, match="cannot reach"):
        await Server(URL, None, Settings()).probe(commits=False)
    assert asyncio.get_running_loop().time() == began
