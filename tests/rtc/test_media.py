"""Packets that are late, lost or broken."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.audio import decibels, join
from antiphon.errors import InputError
from antiphon.rtc import opus
from antiphon.rtc.ice import ice_server
from antiphon.rtc.reorder import HOLD, Reorder

STEP = round(opus.FRAME_S * opus.CLOCK)
quick = settings(derandomize=True, deadline=None, max_examples=200)


@quick
@given(st.integers(0, 65535), st.lists(st.none() | st.floats(0, 30), max_size=60))
def test_at_30_ms_of_jitter_every_packet_that_comes_is_passed_on_in_order(first, delays):
    delays = [0, *delays, 0, 30, 30]
    arrivals = sorted((20 * place + delay, place) for place, delay in enumerate(delays) if delay is not None)
    reorder = Reorder()
    passed = [due for _, place in arrivals for due in reorder.push((first + place) % 65536, place)]
    assert passed == sorted(place for _, place in arrivals)


@quick
@given(st.lists(st.integers(0, 65535) | st.integers(0, 20), max_size=80))
def test_no_run_of_numbers_piles_up_and_a_steady_stream_then_flows(numbers):
    reorder = Reorder()
    for number in numbers:
        reorder.push(number, number)
        assert len(reorder._waiting) <= HOLD
    passed = [due for number in range(30_000, 30_200) for due in reorder.push(number, number)]
    assert passed[-50:] == list(range(30_150, 30_200))


def tone_packets(count):
    tone, encoder = 0.3 * np.sin(np.arange(count * opus.FRAME) * 2 * np.pi * 220 / opus.RATE), opus.Encoder()
    return [bytes(encoder.encode(frame)) for frame in tone.reshape(count, -1)]


@pytest.mark.parametrize("first", [0, 2**32 - 5 * STEP])
def test_lost_and_broken_packets_keep_the_clock_and_a_single_one_leaves_no_hole(first):
    packets, decoder = dict(enumerate(tone_packets(50))), opus.Decoder()
    packets[20] = b"\xff" * 3
    kept = {place: packet for place, packet in packets.items() if place not in (10, *range(30, 42))}
    heard = join(decoder.decode((first + place * STEP) % 2**32, packet).samples for place, packet in kept.items())
    frames = heard.reshape(50, STEP)
    assert min(decibels(frames[10]), decibels(frames[20])) > decibels(frames[9]) - 6 and not frames[41].any()


def test_a_leap_in_time_makes_no_audio():
    decoder = opus.Decoder()
    lengths = [
        decoder.decode(stamp, packet).seconds for stamp, packet in zip((0, 2**31, 5), tone_packets(3), strict=True)
    ]
    assert lengths == [opus.FRAME_S] * 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("example.invalid", "stun:HOST"),
        ("turn:example.invalid", "username="),
        ("turn:x,username=u,password_env=NO_SUCH", "NO_SUCH"),
    ],
)
def test_a_bad_ice_server_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        ice_server(text)


def test_a_password_in_the_wrong_place_is_not_repeated():
    with pytest.raises(InputError) as caught:
        ice_server("turn:me:sesame@turn.example")
    assert "sesame" not in str(caught.value)
