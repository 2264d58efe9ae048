import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from onnxruntime import InferenceSession

from antiphon.engines.vad.silero import Silero
from antiphon.engines.vad.silero_graph import CONTEXT, FRAME, published_path


@pytest.mark.parametrize("chunk", [160, 5000])
def test_the_rewritten_network_gives_what_the_published_one_does(chunk):
    time = np.arange(32000) / 16000
    vowel = sum(np.sin(2 * np.pi * 130 * n * (time + time**2 / 9)) / (1 + abs(n - 5)) for n in range(1, 25))
    hiss = np.random.default_rng(0).normal(0, 0.001, len(time))
    samples = (0.1 * vowel * np.sin(2 * np.pi * 3 * time).clip(0) * (time > 0.5) + hiss).astype(np.float32)
    frames, blank = sliding_window_view(np.pad(samples, (CONTEXT, 0)), CONTEXT + FRAME), np.zeros((1, 1, 128), "f4")
    expected = InferenceSession(published_path()).run(None, {"input": frames[::FRAME], "h": blank, "c": blank})[0]

    stream = Silero().open()
    given = [stream.each_frame(samples[at : at + chunk]) for at in range(0, len(samples), chunk)]

    assert expected.min() < 0.1 < 0.5 < expected.max()
    np.testing.assert_allclose(np.concatenate(given), expected, atol=1e-4)
