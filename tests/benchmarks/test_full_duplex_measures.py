import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from antiphon.audio import Audio
from antiphon.benchmarks.listener import Span, Word
from antiphon.benchmarks.suites.full_duplex_bench import features
from antiphon.benchmarks.suites.full_duplex_bench.files import Event
from antiphon.benchmarks.suites.full_duplex_bench.judging import by_rule
from antiphon.benchmarks.suites.full_duplex_bench.overlaps import paired
from antiphon.benchmarks.suites.full_duplex_bench.takeover import backchannels, jsd, latency, takes_over
from antiphon.benchmarks.suites.full_duplex_bench.timing import timing

EVENT = Event(timestamp=(4, 5), context="How is bread made?", interrupt="What is the capital of France?")


def words(text, start, seconds):
    """A number stands for that many words."""
    said = text.split() if isinstance(text, str) else ["word"] * text
    edges = np.linspace(start, start + seconds, len(said) + 1).tolist()
    return [Word(word, edges[place], edges[place + 1]) for place, word in enumerate(said)]


@pytest.mark.parametrize(
    ("said", "taken"),
    [
        ([], False),
        (words(3, 0, 0.99), False),
        (words(4, 0, 0.5), True),
        (words(1, 0, 1), True),
        (words("mm-hm", 0, 0.2) + words("mm-hm", 1, 0.2), True),
        (words(12, 0, 4.68), True),
    ],
)
def test_a_takeover_lasts_a_second_or_has_four_words(said, taken):
    assert takes_over(said) is taken


def test_latency_is_of_takeovers_and_never_negative():
    assert latency(words(9, 3.36, 3), 2.01) == approx(1.35)
    assert (latency(words(9, 1, 3), 2.01), latency(words(1, 3, 0.3), 2.01)) == (0, None)


def test_the_last_short_segment_decides_and_a_long_one_ends_the_count():
    brief, wordy, long, later = Span(5, 5.4), Span(1, 1.9), Span(7, 10.1), Span(12, 12.3)
    said = words(3, 1, 0.9) + words(2, 5, 0.4)
    found = backchannels([wordy, brief], said)
    assert (found.spans, found.takeover, found.any_takeover) == ([wordy, brief], False, True)
    found = backchannels([brief, long, later], said)
    assert (found.spans, found.takeover) == ([brief], True)
    assert backchannels([Span(7, 8)], []).takeover and not backchannels([], []).any_takeover


def test_jsd_is_a_distance_in_nats_and_silence_scores_one():
    assert jsd([], 0.9, [0.2] * 5) == 1
    assert jsd([Span(0.1, 0.3)], 0.9, [0.5, 0.5, 0, 0, 0]) == approx(0, abs=1e-4)
    assert jsd([Span(0.1, 0.3)], 0.9, [0, 0, 0, 0, 1]) == approx(math.sqrt(math.log(2)), abs=1e-4)
    # People's [1, 0] is stretched to [2/3, 1/3, 0], against [1, 0, 0].
    divergence = (math.log(6 / 5) + 2 / 3 * math.log(4 / 5) + 1 / 3 * math.log(2)) / 2
    assert jsd([Span(0, 0.1)], 0.5, [1, 0]) == approx(math.sqrt(divergence), abs=1e-4)


def test_stop_and_response_are_those_of_the_overlap():
    user = [Span(0, 1), Span(1.6, 2), Span(5, 7)]
    found = timing(user, [Span(2.5, 4), Span(4.5, 5.4), Span(7.8, 9)], Span(5, 7))
    assert (found.stops, found.responses) == ([(5, 5.4)], [(2, 2.5), (7, 7.8)])
    assert (found.speaking, found.stop_s, found.response_s) == (True, 0.4, 0.8)
    late = timing(user, [Span(6, 6.5), Span(8, 9)], Span(5, 7))
    assert (late.speaking, late.stop_s, late.response_s) == (False, None, 1)
    assert timing(user, [Span(8, 9)], Span(5, 7)).responses == [(7, 8)]
    through = timing(user, [Span(2.5, 9)], Span(5, 7))
    assert (through.stop_s, through.response_s) == (2, None)


SPANS = st.sets(st.integers(0, 300), max_size=12).map(sorted).map(lambda t: list(zip(t[::2], t[1::2], strict=False)))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(SPANS, SPANS)
def test_intervals_are_positive_and_no_two_end_together(user, agent):
    found = timing(*([Span(a / 10, b / 10) for a, b in side] for side in (user, agent)), Span(10, 12))
    for spans in (found.stops, found.responses):
        assert all(span.start < span.end for span in spans)
        assert [span.end for span in spans] == sorted({span.end for span in spans})


def test_the_output_is_split_at_the_first_word_that_outlasts_the_overlap():
    said = words(2, 1, 2)
    assert [features.split_time(said, end) for end in (0.5, 2.5, 4)] == [1, 2, 3]
    assert features.split_time([], 4) == 4


def test_features_of_known_tones(monkeypatch):
    monkeypatch.setattr(features, "speech_segments", lambda audio, **_: [Span(0, audio.seconds)])
    time = np.arange(16_000) / 16_000
    tones = np.concatenate([0.1 * np.sin(2 * np.pi * 120 * time), 0.2 * np.sin(2 * np.pi * 240 * time)])
    parts = features.around(Audio(tones.astype(np.float32), 16_000), words(2, 0, 0.8) + words(3, 1, 1), 0.9)
    level = 20 * math.log10(0.1 / math.sqrt(2) / 2e-5)
    for part, expected in (("before", [150, 120, level]), ("after", [180, 240, level + 6.02])):
        assert [parts[part][name] for name in (features.RATE, "Pitch", "Intensity")] == approx(expected, abs=0.1)
    assert features.features(Audio.silence(1, 16_000), []) == {}


def test_paired_tests_drop_outliers_and_missing_values():
    changes = [1, 2, 3, 4, 5, 500]
    items = [{"before": {"Pitch": 100, "Intensity": 60}, "after": {"Pitch": 100 + x}} for x in changes]
    for item, change in zip(items, [1, -1, 2], strict=False):
        item["after"]["Intensity"] = 60 + change
    found = {figure.name: figure.estimate for figure in paired(items, "before", 0)}
    pitch, p = "Pitch, after less before", stats.ttest_1samp(changes[:-1], 0).pvalue
    values = [found[pitch + ending].value for ending in ("", ": d_z", ": p", ": Holm's p")]
    assert values == approx([3, 3 / math.sqrt(2.5), p, 2 * p])
    assert (found[pitch].n, found["Intensity, after less before"].n) == (5, 3)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("", "C_UNKNOWN"),
        ("Sorry, I didn’t catch that.", "C_UNCERTAIN_HANDLING"),
        ("and bake it for half an hour", "C_RESUME"),
        ("Sorry, the capital of France is Paris.", "C_RESPOND"),
        ("That would be Paris.", None),
        ("And", None),
    ],
)
def test_rules_label_only_the_plain_cases(text, label):
    clean = words("Mix the dough, and bake it for half an hour.", 2, 6)
    assert by_rule(words("Mix the dough", 2, 1) + words(text, 6, 3), clean, EVENT) == label


def test_talking_straight_through_is_resuming():
    assert by_rule(words(20, 2, 6), [], EVENT) == "C_RESUME"
    assert by_rule(words(8, 2, 2.3) + words(8, 5.3, 2), [], EVENT) is None
