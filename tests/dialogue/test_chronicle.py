"""The timeline agrees with what a client heard."""

import asyncio

import numpy as np
import pytest

from antiphon.metrics import latency
from antiphon.metrics.turn_taking import turn_taking, voice_spans
from antiphon.timeline import Contest, Ended, Said, Stages, Underrun
from tests.phone import calling
from tests.scenes import COUNT, cough, counting

pytestmark = pytest.mark.looptime


def entries(phone, kind):
    return [entry for entry in phone.timeline if isinstance(entry, kind)]


def units(phone, side):
    events = turn_taking(voice_spans(phone.timeline, phone.now))
    return [(event.start, event.end) for event in events if event.kind == "ipu" and event.speaker == side]


def said(phone, side):
    return [entry.text for entry in entries(phone, Said) if entry.side == side]


async def test_both_voices_and_the_gap_between_them_are_where_the_client_had_them():
    async with calling() as phone:
        await phone.wait(2)
        await phone.say("What is it?")
        await phone.until("response.done")
        await phone.wait(1)
    audible = np.flatnonzero(phone.loudness() > 0.01) * 0.02
    assert units(phone, "user") == [pytest.approx((2.02, 2.72), abs=0.04)]
    assert units(phone, "agent") == [pytest.approx((audible[0], audible[-1] + 0.02), abs=0.025)]
    (turn,) = map(latency.split, entries(phone, Stages))
    assert turn.gap == pytest.approx(audible[0] - 2.72, abs=0.04)
    assert said(phone, "user") == ["What is it?"] and "".join(said(phone, "agent")) == "You said What is it?"
    assert phone.timeline[-1].last and not entries(phone, Underrun)


@pytest.mark.parametrize(("engine", "part"), [("asr", "asr"), ("llm", "first_clause"), ("tts", "tts_first_audio")])
async def test_a_slow_engine_shows_in_its_own_part_of_the_gap(engine, part):
    async with calling() as phone:
        getattr(phone.engines, engine).delay = 0.35
        await phone.say("Hello.")
        await phone.until("response.done")
    (turn,) = map(latency.split, entries(phone, Stages))
    assert max(turn.parts, key=turn.parts.get) == part
    assert turn.parts["end_of_turn"] == pytest.approx(0.2, abs=0.03)


async def test_work_done_during_a_long_wait_is_hidden():
    async with calling() as phone:
        await phone.say("Tell me")
        await phone.until("response.done")
    (turn,) = map(latency.split, entries(phone, Stages))
    assert turn.parts["end_of_turn"] == pytest.approx(turn.gap, abs=0.015)
    assert turn.hidden["asr"] == pytest.approx(0.05, abs=0.005)


async def test_each_kind_of_overlap_is_told_apart():
    async with calling() as phone:
        await counting(phone)
        await phone.say("Yeah.")
        await phone.wait(1)
        await phone.stream(cough())
        await phone.wait(1)
        await phone.say("What else?")
        await phone.until("response.created", 2)
        await phone.wait(0.1)
        await phone.say("Tell me.")
        await phone.until("response.done", 3)
    contests = entries(phone, Contest)
    assert [contest.outcome for contest in contests] == ["resumed", "resumed", "interrupted", "cut_in"]
    assert 0.3 < contests[2].silent_at - contests[2].start < 0.6
    _, nod, first, whole = (entry for entry in entries(phone, Said) if entry.side == "user")
    assert (nod.text, nod.backchannel, bool(nod.item)) == ("Yeah.", True, True)
    assert (whole.text, whole.replaces, whole.start) == ("What else? Tell me.", first.item, first.start)
    assert [entry.outcome for entry in entries(phone, Ended)] == ["turn_detected", "turn_detected", "completed"]
    assert not entries(phone, Underrun)


async def test_audio_sent_at_once_counts_only_as_far_as_it_was_played():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: COUNT
        await phone.detect_turns(None)
        await asyncio.sleep(2)
        await phone.append(phone.engines.asr.speech("Count please."))
        await phone.send("input_audio_buffer.commit")
        await phone.send("response.create")
        await asyncio.sleep(1.1)
        item = phone.of("response.done")[0]["response"]["output"][0]
        await phone.send("conversation.item.truncate", item_id=item["id"], content_index=0, audio_end_ms=1000)
        await asyncio.sleep(5)
    ((start, end),) = units(phone, "agent")
    assert end - start == pytest.approx(1, abs=0.05) and start > units(phone, "user")[0][1]
    assert "".join(said(phone, "agent")) == "one two three"


async def test_a_reply_that_runs_dry_is_an_underrun():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: [" Hello", " there.", " And", 2.0, " so."]
        await phone.say("Hi.")
        await phone.until("response.done")
    (underrun,) = entries(phone, Underrun)
    assert underrun.end - underrun.start > 1


@pytest.mark.parametrize("asked", [False, True])
async def test_metric_events_go_only_to_a_client_that_asked(asked):
    async with calling(own_events=asked) as phone:
        await counting(phone)
        await phone.say("Stop.")
        await phone.wait(1)
    ours = [event for event in phone.events if event["type"].startswith("antiphon.turn.")]
    assert any(kind.startswith("antiphon.") for kind in phone.kinds) == asked
    assert [event["type"] for event in ours] == ["antiphon.turn.latency", "antiphon.turn.overlap"] * asked
    if asked:
        assert sum(ours[0]["parts_ms"].values()) == pytest.approx(ours[0]["gap_ms"], abs=3)


async def test_a_stream_of_long_chunks_keeps_the_clock_true():
    async with calling() as phone:
        phone.engines.llm.answer = lambda _: COUNT
        sound = np.pad(phone.engines.asr.speech("Count please."), (0, 9 * 24000 - 12000))
        for second in np.split(sound, 9):
            await asyncio.sleep(1)
            await phone.append(second)
    assert phone.timeline[-1].at == pytest.approx(9, abs=0.05)
    assert len(units(phone, "agent")) == 1 and not entries(phone, Underrun)


async def test_silence_that_came_all_at_once_is_no_reply_gap():
    async with calling() as phone:
        await phone.append(np.pad(phone.engines.asr.speech("Hello."), (0, 5 * 24000)))
        await asyncio.sleep(3)
    assert phone.outcomes == ["completed"] and not entries(phone, Stages)


async def test_a_typed_turn_and_a_written_reply_add_no_gap_and_no_spoken_words():
    async with calling() as phone:
        await phone.detect_turns({"type": "semantic_vad", "create_response": False})
        await phone.say("Hello.")
        await phone.wait(3)
        await phone.type("Hi.")
        for count, modality in enumerate(("audio", "text"), 1):
            await phone.send("response.create", response={"output_modalities": [modality]})
            await phone.until("response.done", count)
        await phone.wait(1)
    assert not entries(phone, Stages) and "".join(said(phone, "agent")) == "You said Hi."


async def test_each_press_of_push_to_talk_is_dated_by_itself():
    async with calling() as phone:
        await phone.detect_turns(None)
        for _ in range(2):
            await phone.say("Over to you.")
            await phone.send("input_audio_buffer.commit")
            await asyncio.sleep(4)
    assert [turn.start for turn in entries(phone, Said)] == pytest.approx([0, 4.76], abs=0.1)
