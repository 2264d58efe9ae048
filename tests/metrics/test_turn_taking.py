import pytest
from hypothesis import given
from hypothesis import strategies as st

from antiphon.metrics.turn_taking import KINDS, Span, turn_taking, voice_spans
from antiphon.timeline import Tick, Voice

SPANS = st.builds(
    lambda start, length, speaker: Span(start / 100, (start + length) / 100, speaker),
    st.integers(0, 1500),
    st.integers(1, 300),
    st.sampled_from("abc"),
)


def described(*spans):
    return [(e.kind, e.start, e.end, e.speaker) for e in turn_taking(Span(*span) for span in spans)]


@given(st.lists(SPANS, min_size=1))
def test_ipu_plus_pause_plus_gap_minus_overlap_is_the_span(spans):
    events = turn_taking(spans)
    ipu, pause, gap, overlap = (sum(e.seconds for e in events if e.kind == kind) for kind in KINDS)
    assert ipu + pause + gap - overlap == pytest.approx(max(s.end for s in spans) - min(s.start for s in spans))
    assert all(event.seconds > 0 for event in events)
    assert turn_taking(reversed(spans)) == events


def test_each_kind_of_event():
    assert described((0, 1, "a"), (2, 5, "a"), (3, 4, "b"), (6, 7, "b")) == [
        ("ipu", 0, 1, "a"),
        ("pause", 1, 2, "a"),
        ("ipu", 2, 5, "a"),
        ("ipu", 3, 4, "b"),
        ("overlap", 3, 4, "b"),
        ("gap", 5, 6, "b"),
        ("ipu", 6, 7, "b"),
    ]


def test_only_a_silence_longer_than_200_ms_ends_an_ipu():
    assert described((0, 0.7, "a"), (0.9, 2, "a")) == [("ipu", 0, 2, "a")]
    assert [kind for kind, *_ in described((0, 0.7, "a"), (0.901, 2, "a"))] == ["ipu", "pause", "ipu"]


def test_a_voice_that_never_stops_lasts_to_the_end():
    entries = [
        Voice("agent", False, 0),
        Voice("user", True, 1),
        Voice("user", False, 2),
        Tick(2),
        Voice("agent", True, 3),
    ]
    assert voice_spans(entries, until=9) == [Span(1, 2, "user"), Span(3, 9, "agent")]
