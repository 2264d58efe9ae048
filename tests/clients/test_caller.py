import asyncio

import numpy as np
import pytest

from antiphon.clients.caller import calling
from antiphon.clients.conditions import Conditions
from antiphon.clients.websocket import WebSocketConnection
from antiphon.errors import CallError
from tests.clients.peer import SPEECH_STARTED, TRANSCRIBED, Peer, speech

pytestmark = pytest.mark.looptime


def call(peer, **conditions):
    return calling(WebSocketConnection(peer), {}, Conditions(**conditions))


async def test_frames_keep_to_the_clock_after_a_hold_up():
    async with call(peer := Peer()) as caller:
        await caller.wait(1)
        await asyncio.sleep(0.32)
        await caller.wait(1)
    assert len(peer.frame_times) == 100
    assert peer.frame_times[-1] - peer.frame_times[0] == pytest.approx(1.98)
    assert caller.worst_lag_s == pytest.approx(0.3)


async def test_speech_started_drops_the_queue_and_truncates_to_what_was_played():
    async with call(peer := Peer()) as caller:
        peer.emit_audio("first", 0.2)
        peer.emit_audio("second", 5)
        await caller.wait(0.5)
        peer.emit(SPEECH_STARTED)
        peer.emit(SPEECH_STARTED)
        await caller.wait(0.5)
    assert peer.received[1:] == [
        {"type": "conversation.item.truncate", "item_id": "second", "content_index": 0, "audio_end_ms": 300}
    ]
    assert caller.loudspeaker.audible(0)[-1] == pytest.approx(0.5)


@pytest.mark.parametrize(("next_item", "interrupted", "underruns"), [("a", False, 1), ("b", False, 0), ("a", True, 0)])
async def test_an_underrun_is_a_dry_queue_inside_one_reply(next_item, interrupted, underruns):
    async with call(peer := Peer()) as caller:
        peer.emit_audio("a", 0.1)
        await caller.wait(0.3)
        if interrupted:
            peer.emit(SPEECH_STARTED)
        await caller.wait(0.1)
        peer.emit_audio(next_item, 0.1)
        await caller.wait(0.3)
    assert caller.loudspeaker.underruns == underruns


async def test_the_microphone_picks_up_a_delayed_echo_and_hiss():
    async with call(peer := Peer(), echo_gain=0.5, echo_delay_s=0.105, noise_rms=0.001) as caller:
        peer.emit_audio("a", 0.3)
        await caller.wait(1)
    microphone, loudspeaker = caller.recording()
    assert loudspeaker.samples.max() == pytest.approx(0.3, abs=0.01)
    assert np.std(microphone.samples - 0.5 * np.roll(loudspeaker.samples, 2520)) == pytest.approx(0.001, rel=0.05)


async def test_jitter_delays_messages_and_keeps_their_order():
    async with call(peer := Peer(), jitter_s=0.15) as caller:
        for letter in "abcdefghij":
            peer.emit("response.output_audio_transcript.delta", item_id="a", delta=letter)
        await caller.wait(0.04)
        assert not caller.conversation.utterances
        await caller.wait(0.12)
    assert caller.conversation.utterances["a"].text == "abcdefghij"


async def test_a_deleted_item_is_gone_even_if_its_transcript_comes_late():
    async with call(peer := Peer()) as caller:
        peer.emit("input_audio_buffer.committed", item_id="half")
        peer.emit("conversation.item.deleted", item_id="half")
        peer.emit(TRANSCRIBED, item_id="half", transcript="I want")
        peer.emit(TRANSCRIBED, item_id="whole", transcript="I want tea")
        await caller.wait(0.1)
    assert [said.text for said in caller.conversation.utterances.values()] == ["I want tea"]


async def test_an_error_before_the_session_starts_is_a_refusal():
    peer = Peer()
    peer.emit("error", error={"message": "Too many\ncalls\x1b"})
    with pytest.raises(CallError, match=r"refused the call: Too many calls$"):
        async with call(peer):
            pass


async def test_a_dropped_call_gives_the_last_error_as_its_cause():
    async with call(peer := Peer()) as caller:
        peer.emit("error", error={"message": "Session expired"})
        peer.drop()
        with pytest.raises(CallError, match="dropped: Session expired"):
            await caller.say(speech(1))


async def test_a_malformed_event_ends_the_call():
    async with call(peer := Peer()) as caller:
        peer.emit("response.output_audio.delta", delta="A")
        with pytest.raises(CallError, match="not a Realtime event"):
            await caller.wait(1)
