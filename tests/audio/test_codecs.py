import numpy as np
import pytest

from antiphon.audio import Audio
from antiphon.audio.codecs import CODECS, Decoder


def ramp(rate):
    return Audio(np.linspace(-0.9, 0.9, 801, dtype=np.float32), rate)


@pytest.mark.parametrize(("name", "tolerance"), [("audio/pcm", 2e-5), ("audio/pcmu", 0.02), ("audio/pcma", 0.02)])
def test_round_trip(name, tolerance):
    codec = CODECS[name]
    data = codec.encode(ramp(codec.rate))
    assert len(data) == 801 * codec.sample_bytes
    np.testing.assert_allclose(codec.decode(data).at(codec.rate), ramp(codec.rate).samples, atol=tolerance)


@pytest.mark.parametrize(
    ("name", "expected"), [("audio/pcm", "0000 ff7f 0180"), ("audio/pcmu", "ff 80 00"), ("audio/pcma", "d5 aa 2a")]
)
def test_silence_and_overload_have_their_standard_codes(name, expected):
    codec = CODECS[name]
    assert codec.encode(Audio(np.float32([0, 3, -3]), codec.rate)) == bytes.fromhex(expected)


@pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)
def test_nothing_in_nothing_out(codec):
    assert codec.encode(Audio.silence(0, codec.rate)) == b""
    assert codec.decode(b"").seconds == 0


def test_audio_at_another_rate_is_refused():
    with pytest.raises(ValueError, match="24000 Hz"):
        CODECS["audio/pcm"].encode(ramp(16_000))


def test_decoder_joins_samples_that_are_split_between_chunks():
    codec = CODECS["audio/pcm"]
    data, decoder = codec.encode(ramp(codec.rate)), Decoder(codec)
    pieces = [decoder.push(data[at : at + 7]).samples for at in range(0, len(data), 7)]
    np.testing.assert_array_equal(np.concatenate(pieces), codec.decode(data).samples)
