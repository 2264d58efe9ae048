"""What the ear makes of the input's rate."""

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
