"""The level and the VAD, each covering for the other."""

import numpy as np
import pytest

from antiphon.dialogue.hearing.voicing import Voicing


def edges(*stretches, wary=False, caller=None):
    """Each stretch is seconds, level in dB, and what the VAD says. Returns when the voice started and stopped."""
    hops = [(level, speech) for seconds, level, speech in stretches for _ in range(round(seconds * 100))]
    verdicts, rng = iter(speech for _, speech in hops), np.random.default_rng(0)
    voicing, found = Voicing(lambda _: next(verdicts)), []
    if caller:
        voicing.learn_caller(caller)
    for number, (level, _) in enumerate(hops, 1):
        if voicing.push(rng.normal(0, 10 ** (level / 20), 160).astype(np.float32), wary=wary):
            found.append(number / 100 - voicing.edge)
    return found


QUIET = (2, -70, 0)


def test_a_stop_is_dated_by_the_level_while_the_vad_lets_go():
    assert edges(QUIET, (0.5, -20, 1), (0.1, -70, 1), QUIET) == pytest.approx([2, 2.5], abs=0.02)


def test_a_short_word_that_the_vad_recognises_late_is_still_a_voice():
    start, _ = edges(QUIET, (0.2, -20, 0.3), (0.06, -70, 0.4), (0.1, -70, 0.7), QUIET)
    assert start == pytest.approx(2.15, abs=0.05)


def test_a_voice_that_sinks_is_followed_to_its_end():
    assert edges(QUIET, (0.5, -15, 1), (0.6, -50, 1), QUIET)[-1] == pytest.approx(3.1, abs=0.07)


def test_a_long_sentence_is_not_taken_for_the_room():
    syllables = [(0.2, -20, 1), (0.1, -34, 1)] * 14
    assert edges(QUIET, *syllables, (0.1, -38, 1), QUIET) == pytest.approx([2, 6.3], abs=0.02)


def test_talk_that_never_breaks_becomes_the_room():
    syllables = [(0.2, -20, 1), (0.1, -34, 1)]
    assert len(edges(QUIET, *syllables * 45)) == 1 < len(edges(QUIET, *syllables * 60))


def test_a_loud_sound_that_is_not_speech_is_no_voice():
    assert edges(QUIET, (0.5, -10, 0.1), QUIET) == []


def test_steady_babble_stops_holding_the_floor_and_a_nearer_voice_gets_through():
    found = edges((5, -35, 0.9), (0.5, -18, 0.9), (2, -35, 0.9))
    assert found[-3] < 2 and found[-2:] == pytest.approx([4.5, 5.5], abs=0.55)


@pytest.mark.parametrize(("level", "heard"), [(-30, True), (-48, False)])
def test_over_a_reply_only_a_voice_as_near_as_the_callers_counts(level, heard):
    assert bool(edges(QUIET, (0.5, level, 1), QUIET, wary=True, caller=-20)) == heard
