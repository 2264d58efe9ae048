"""What the ear makes of the input's rate, and of an echo."""

from types import SimpleNamespace

import numpy as np
import pytest

from antiphon.audio import Audio, join
from antiphon.dialogue.hearing.ear import Ear


@pytest.mark.parametrize(("rate", "speech", "heard"), [(8000, 0.3, True), (8000, 0.2, False), (24000, 0.3, False)])
def test_a_doubtful_vad_is_enough_on_a_telephone_line(rate, speech, heard):
    ear = Ear(SimpleNamespace(open=lambda: lambda hop: speech))
    sound = Audio(join([np.zeros(rate), np.random.default_rng(0).normal(0, 0.1, rate // 4)]), rate)
    assert any(ear.voicing.push(hop, wary=False) for hop in ear.hops(sound)) == heard


def test_the_echo_of_a_hiss_is_removed_before_it_can_be_taken_for_a_word():
    rng, rate, frame = np.random.default_rng(0), 16000, 320
    spectrum = np.fft.rfft(rng.normal(0, 0.1, rate // 2))
    spectrum[: len(spectrum) * 6 // 10] = 0  # all under 4.8 kHz
    hiss = np.pad(np.fft.irfft(spectrum) * np.hanning(rate // 2), (rate, rate // 2))
    heard = 0.3 * np.roll(hiss, rate // 5) + rng.normal(0, 2e-4, len(hiss))
    ear, voiced_hops = Ear(SimpleNamespace(open=lambda: lambda hop: float(np.std(hop) > 0.005))), 0
    for start in range(0, len(hiss), frame):
        ear.expect_echo_of(Audio(join([hiss[start : start + frame]]), rate), 0.06)
        for hop in ear.hops(Audio(join([heard[start : start + frame]]), rate)):
            ear.voicing.push(hop, wary=True)
            voiced_hops += ear.voicing.on
    assert voiced_hops < 10
