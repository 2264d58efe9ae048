import numpy as np
import pytest
import soundfile

from antiphon.audio import Audio, files
from antiphon.audio.files import read_audio, save_recording
from antiphon.errors import InputError


def tone(rate):
    return 0.4 * np.sin(2 * np.pi * 440 * np.arange(rate // 2) / rate)


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_16", 16_000, 1),
        ("take:1 é.wav", "PCM_U8", 8_000, 2),
        ("a.wav", "FLOAT", 96_000, 10),
        ("a.flac", "PCM_24", 44_100, 6),
        ("a.aiff", "PCM_16", 22_050, 2),
        ("a.ogg", "VORBIS", 48_000, 2),
        ("a.mp3", "MPEG_LAYER_III", 44_100, 2),
    ],
)
def test_channels_are_averaged_at_the_rate_of_the_file(tmp_path, name, subtype, rate, channels):
    tracks = np.zeros((rate // 2, channels))
    tracks[:, -1] = tone(rate)
    soundfile.write(tmp_path / name, tracks, rate, subtype)
    audio = read_audio(tmp_path / name)
    assert audio.at(rate).dtype == np.float32
    assert audio.seconds == pytest.approx(0.5, abs=0.03)
    assert audio.samples.std() == pytest.approx(tone(rate).std() / channels, rel=0.05)


def test_a_file_that_changes_rate_keeps_its_length(tmp_path):
    for rate in (44_100, 32_000):
        soundfile.write(tmp_path / f"{rate}.mp3", tone(rate), rate)
    (tmp_path / "joined.mp3").write_bytes((tmp_path / "44100.mp3").read_bytes() + (tmp_path / "32000.mp3").read_bytes())
    assert read_audio(tmp_path / "joined.mp3").seconds == pytest.approx(1.1, abs=0.1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "directory"),
        (lambda path: path.touch(), "file is empty"),
        (lambda path: path.write_text("Dear diary\n" * 50), "not an audio file"),
        (lambda path: soundfile.write(path, [], 8000), "track is empty"),
        (lambda path: soundfile.write(path, [0, np.nan] * 99, 8000, "FLOAT"), "not finite"),
        (lambda path: soundfile.write(path, np.zeros(32_000), 8000), "longer than"),
    ],
)
def test_an_unusable_file_is_named_with_its_cause(tmp_path, monkeypatch, make, cause):
    monkeypatch.setattr(files, "MAX_HOURS", 0.001)
    make(tmp_path / "bad.wav")
    with pytest.raises(InputError, match=rf"bad\.wav: .*{cause}"):
        read_audio(tmp_path / "bad.wav")


def test_a_recording_never_replaces_an_earlier_one(tmp_path):
    loud, silent = Audio(np.full(800, 2, np.float32), 8000), Audio.silence(0.1, 8000)
    paths = [save_recording(tmp_path, "call", loud, silent), save_recording(tmp_path, "call", silent, loud)]
    assert [soundfile.read(path)[0].mean(axis=0).round().tolist() for path in paths] == [[1, 0], [0, 1]]
