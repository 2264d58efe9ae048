"""What is counted while a call goes on is what its whole timeline gives afterwards."""

import pickle
import random

import pytest

from antiphon.metrics import settling
from antiphon.metrics.latency import split
from antiphon.metrics.live import LiveCall
from antiphon.metrics.prometheus import SIDES, Series
from antiphon.metrics.turn_taking import KINDS, turn_taking, voice_spans
from antiphon.timeline import LATENESS_S, Contest, Ended, Said, Stages, Tick, Underrun, Voice, Work


def counted(*entries):
    """Reads a series after these entries of one call."""
    series = Series(max_calls=1)
    call = LiveCall(series)
    for entry in entries:
        call(entry)
    return reader(series)


def reader(series):
    return lambda name, **labels: series.registry.get_sample_value(f"antiphon_{name}", labels)


def random_call(seed, seconds):
    """Times lie on a coarse grid, so that ties and silences of exactly an IPU's limit are common."""
    rng, arriving = random.Random(seed), [(at, Tick(at)) for at in range(1, seconds)]
    for side in SIDES:
        at, arrival, on = 0.0, 0.0, True
        while (at := at + rng.choice([0, 0.1, 0.1, 0.2, 0.2, 0.3, 0.5, 1, 2, 7])) < seconds:
            arrival = max(arrival, at + rng.choice([-0.1, 0, rng.uniform(0, LATENESS_S), LATENESS_S]))
            arriving.append((arrival, Voice(side, on, at)))
            on = not on if rng.random() < 0.95 else on
    return [entry for _, entry in sorted(arriving, key=lambda pair: pair[0])] + [Tick(seconds, last=True)]


@pytest.mark.parametrize("seed", range(150))
def test_live_turn_taking_equals_the_offline_analysis(seed):
    entries = random_call(seed, 90)
    value, events = counted(*entries), turn_taking(voice_spans(entries, 90))
    for kind in KINDS:
        for side in SIDES:
            lengths = [event.seconds for event in events if (event.kind, event.speaker) == (kind, side)]
            assert value("turn_taking_events_total", kind=kind, side=side) == len(lengths)
            assert value("turn_taking_seconds_total", kind=kind, side=side) == pytest.approx(sum(lengths))
    assert value("conversation_seconds_total") == pytest.approx(max(event.end for event in events) - events[0].start)


def test_an_event_is_counted_while_the_call_goes_on():
    value = counted(Voice("user", True, 0), Voice("user", False, 1), Voice("agent", True, 1.5), Tick(4))
    assert value("turn_taking_seconds_total", kind="gap", side="agent") == 0.5
    assert [value("turn_taking_events_total", kind="ipu", side=side) for side in ("user", "agent")] == [1, 0]


def endless_ipu(seconds):
    """The agent never stops for long enough to end its IPU, and the user keeps nodding."""
    for at in range(seconds):
        yield from (Voice("agent", True, at), Voice("user", True, at + 0.2), Voice("user", False, at + 0.5))
        yield from (Voice("agent", False, at + 0.9), Said("user", f"turn{at}", at, at + 0.5, "yes"), Tick(at + 1))


@pytest.mark.parametrize("entries", [random_call(0, 3600), endless_ipu(3600)], ids=["random", "endless_ipu"])
def test_an_hour_takes_no_more_state_or_work_than_a_few_seconds(entries, monkeypatch):
    sizes = []
    monkeypatch.setattr(settling, "turn_taking", lambda spans: sizes.append(len(spans)) or turn_taking(spans))
    series = Series(max_calls=1)
    call = LiveCall(series)
    for entry in entries:
        if not (isinstance(entry, Tick) and entry.last):
            call(entry)
    assert len(sizes) >= 3599 and max(sizes) < 20
    assert len(pickle.dumps([part for part in vars(call).values() if part is not series])) < 2000


@pytest.mark.parametrize(("whole", "words"), [("I want to go home", 5), ("Iwanna go", 2)])
def test_a_turn_that_was_replaced_is_not_counted(whole, words):
    value = counted(
        Said("user", "a", 0, 1, "Hello - there"),
        Said("user", "b", 2, 3, "I want to"),
        Said("agent", "nod", 3.1, 3.3, "okay", backchannel=True),
        Said("user", "c", 2, 4, whole, replaces="b"),
        Said("agent", "d", 5, 5.3, " Go"),
        Said("agent", "d", 5.3, 5.6, " on."),
        Said("user", "e", 5.4, 5.6, "uh huh", backchannel=True),
        Tick(6, last=True),
    )
    assert [value("words_total", side=side) for side in ("user", "agent")] == [2 + words + 2, 3]
    assert [value("backchannels_total", side=side) for side in SIDES] == [1, 1]
    assert [value("backchannel_words_total", side=side) for side in ("user", "agent")] == [2, 1]


def test_a_reply_is_counted_by_its_parts():
    stages = Stages("a", 1.0, 1.05, 1.2, 1.25, 1.3, 1.34, 1.4, 1.42, queued=((1.26, 1.28),))
    value, latency = counted(stages), split(stages)
    assert [value("reply_gap_seconds_bucket", le=limit) for limit in ("0.4", "0.45")] == [0, 1]
    assert {part: value("reply_part_seconds_sum", part=part) for part in latency.parts} == latency.parts
    assert {part: value("hidden_work_seconds_sum", part=part) for part in latency.hidden} == latency.hidden


def test_only_a_contest_that_stopped_the_agent_has_a_time_to_stop():
    value = counted(Contest("interrupted", 1, 2, 1.25), Contest("cut_in", 3, 4, 2.9), Contest("resumed", 5, 6))
    assert (value("time_to_stop_seconds_count"), value("time_to_stop_seconds_sum")) == (2, 0.25)
    assert [value("contests_total", outcome=outcome) for outcome in ("cut_in", "resumed", "outlasted")] == [1, 1, 0]


def test_an_engine_is_weighed_against_the_speech_of_the_side_that_it_serves():
    voices = Voice("user", True, 0), Voice("user", False, 2), Voice("agent", True, 3)
    value = counted(*voices, Work("asr", 0.25, 0.5), Work("tts", 0, 1), Tick(8, last=True))
    assert [value("engine_busy_seconds_total", engine=engine) for engine in ("asr", "tts")] == [0.5, 1]
    assert [value("engine_speech_seconds_total", engine=engine) for engine in ("asr", "tts")] == [2, 5]
    assert value("queue_wait_seconds_sum", engine="asr") == 0.25


def test_faults_are_counted():
    series = Series(max_calls=1)
    call, value = LiveCall(series), reader(series)
    call(Ended("a", "failed", 1))
    call(Underrun(1, 1.5))
    series.refused("server_full")
    series.bad_request()
    assert value("responses_total", outcome="failed") == value("refusals_total", reason="server_full") == 1
    assert (value("underruns_total"), value("underrun_seconds_total"), value("bad_requests_total")) == (1, 0.5, 1)


def test_a_call_is_live_until_its_last_tick_and_only_on_its_own_server():
    series, other = Series(max_calls=3), Series(max_calls=3)
    first, second, value = LiveCall(series), LiveCall(series), reader(series)
    first(Tick(1, last=True))
    first(Tick(1, last=True))
    second(Tick(1))
    assert (value("calls_total"), value("live_calls"), value("max_calls")) == (2, 1, 3)
    assert reader(other)("calls_total") == 0


def test_every_series_exists_before_the_first_call():
    def names():
        return {
            (sample.name, *sample.labels.items()) for metric in series.registry.collect() for sample in metric.samples
        }

    series = Series(max_calls=1)
    before, call = names(), LiveCall(series)
    stages = Stages("a", *range(8))
    for entry in (
        Said("user", "b", 0, 1, "Hi"),
        stages,
        Work("turn", 0, 0),
        Ended("a", "failed", 9),
        *random_call(0, 60),
    ):
        call(entry)
    assert names() == before
