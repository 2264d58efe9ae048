import pytest
from hypothesis import given
from hypothesis import strategies as st

from antiphon.metrics.latency import PARTS, WORK, split
from antiphon.timeline import Stages

TIMES = st.floats(0, 10)


@given(st.lists(TIMES, min_size=9, max_size=9), st.lists(st.tuples(TIMES, TIMES)))
def test_the_parts_are_never_negative_and_add_up_to_the_gap(times, queued):
    latency = split(Stages("reply", *times, tuple(queued)))
    assert (tuple(latency.parts), tuple(latency.hidden)) == (PARTS, WORK)
    assert min(*latency.parts.values(), *latency.hidden.values()) > -1e-9
    assert sum(latency.parts.values()) == pytest.approx(latency.gap, abs=1e-9)


def test_work_before_the_decision_is_hidden_and_waiting_is_queueing():
    latency = split(Stages("reply", 1.0, 1.1, 1.4, 1.3, 1.5, 1.6, 1.8, 1.85, input_delay=0.02, queued=((1.6, 1.65),)))
    assert latency.gap == pytest.approx(0.85)
    assert list(latency.parts.values()) == pytest.approx([0.38, 0, 0.1, 0.1, 0.15, 0.05, 0.07])
    assert list(latency.hidden.values()) == pytest.approx([0.2, 0.1, 0, 0])
