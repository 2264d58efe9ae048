import numpy as np
import pytest

from antiphon.audio import Audio, Resampler


@pytest.mark.parametrize("chunk", [1, 160, 441])
@pytest.mark.parametrize(("source", "target"), [(44_100, 16_000), (8_000, 24_000)])
def test_resampling_in_chunks_equals_one_pass(source, target, chunk):
    tone = np.sin(2 * np.pi * 440 * np.arange(source // 4) / source).astype(np.float32)
    resampler = Resampler(source, target)
    pieces = [
        resampler.push(Audio(tone[at : at + chunk], source), last=at + chunk >= len(tone)).at(target)
        for at in range(0, len(tone), chunk)
    ]
    np.testing.assert_allclose(np.concatenate(pieces), Audio(tone, source).resampled(target).samples, atol=1e-6)


@pytest.mark.parametrize("chunk", [480, 240_000])
def test_a_stream_holds_back_under_3_ms_however_long_its_chunks(chunk):
    resampler = Resampler(24_000, 16_000)
    made = sum(resampler.push(Audio(np.ones(chunk, np.float32), 24_000)).seconds for _ in range(3))
    assert 0 <= 3 * chunk / 24_000 - made < 0.003
