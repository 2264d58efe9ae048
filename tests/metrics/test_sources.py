import numpy as np
import pytest
import soundfile

from antiphon.audio import Audio
from antiphon.errors import InputError
from antiphon.metrics.sources import find
from antiphon.metrics.turn_taking import Span, turn_taking
from tests.metrics.material import RATE, babble, write_call

# The last stretch lies across the edge of a block.
USER, AGENT = [(1, 3), (3.6, 5), (9, 11), (31.5, 34)], [(5.5, 10), (13, 16)]
LINE = "SPEAKER one 1 0.5 1.25 <NA> <NA> ann <NA> <NA>\n"


def read(*paths, offset=None):
    return [recording for reader in find(paths, offset) for recording in reader()]


def assert_heard(recording, delay=0):
    for side, stretches in {"user": USER, "agent": AGENT}.items():
        found = [(e.start, e.end) for e in turn_taking(recording.spans) if e.kind == "ipu" and e.speaker == side]
        np.testing.assert_allclose(found, np.add(stretches, delay), atol=0.06)


@pytest.fixture(scope="module")
def sides():
    return babble(35, USER), babble(35, AGENT, pitch=190)


@pytest.mark.parametrize(("name", "rate"), [("a.flac", 8000), ("a.wav", 44_100), ("a.mp3", 24_000)])
def test_speech_is_found_in_each_channel(tmp_path, sides, name, rate):
    channels = [Audio(side.astype(np.float32), RATE).resampled(rate).samples for side in sides]
    soundfile.write(tmp_path / name, np.column_stack(channels), rate)
    (recording,) = read(tmp_path / name)
    assert_heard(recording)
    assert recording.seconds == pytest.approx(35, abs=0.1)


def test_crosstalk_is_not_speech(tmp_path, sides):
    user, agent = sides
    echo = 0.1 * np.roll(agent, RATE // 10)
    soundfile.write(tmp_path / "a.wav", np.column_stack([user + echo, agent + 0.05 * user]), RATE)
    assert_heard(*read(tmp_path / "a.wav"))


def test_two_mono_files_are_put_on_one_clock(tmp_path, sides):
    user, agent, late_user = (tmp_path / f"{name}.wav" for name in ("user", "agent", "late"))
    soundfile.write(user, sides[0], RATE)
    soundfile.write(agent, sides[1][2 * RATE : 20 * RATE], RATE)
    assert_heard(*read(user, agent, offset=2))
    soundfile.write(late_user, sides[0][RATE // 2 :], RATE)
    soundfile.write(agent, sides[1], RATE)
    assert_heard(*read(late_user, agent, offset=-0.5))


@pytest.mark.parametrize(("channels", "cause"), [(1, "is mono"), (2, "the same sound"), (6, "has 6 channels")])
def test_audio_without_a_channel_for_each_side(tmp_path, sides, channels, cause):
    soundfile.write(tmp_path / "a.wav", np.column_stack([sides[0][: 2 * RATE]] * channels), RATE)
    with pytest.raises(InputError, match=rf"a\.wav: .*{cause}"):
        read(tmp_path / "a.wav")


def test_an_offset_is_never_ignored(tmp_path):
    with pytest.raises(InputError, match="two mono files"):
        read(write_call(tmp_path), offset=1)


@pytest.mark.parametrize("names", [["call.flac"], ["call.jsonl"], ["."], ["call.flac", "call.jsonl"]])
def test_a_call_is_found_by_either_file_or_its_folder(tmp_path, names):
    write_call(tmp_path)
    (call,) = read(*(tmp_path / name for name in names))
    assert (call.name, call.source, call.seconds, call.notes) == ("call", "call", 12, ())
    assert [turn.text for turn in call.turns] == ["What is the time?", "It is noon.", "Uh huh"]


def test_a_killed_recording_opens(tmp_path):
    timeline, flac = write_call(tmp_path), tmp_path / "call.flac"
    timeline.write_bytes(timeline.read_bytes()[:-9] + "é".encode()[:1])
    audio = bytearray(flac.read_bytes()[:-3000])
    audio[22:42] = bytes(20)  # the length and the checksum, which are written last
    flac.write_bytes(audio)
    (call,) = read(flac)
    assert "stops before the end" in call.notes[0]
    assert len(call.spans) == 4
    assert 11 < sum(map(len, call.tracks.blocks())) / RATE < 12


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format":2', '"format":3,"call":7', "line 1: the timeline has format 3.*upgrade"),
        ('"opening"', '"clip"', "line 1: not the timeline of a call"),
        ('"at":3', '"at":?', "line 3: not JSON"),
        ('"at":3.0', '"at":NaN', "line 3: at: nan is not a time"),
        ('"side":"user"', '"side":"left"', "line 2: side: Input should be 'user' or 'agent'"),
    ],
)
def test_a_bad_timeline(tmp_path, old, new, cause):
    path = write_call(tmp_path)
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=rf"call\.jsonl, {cause}"):
        read(path)


def test_an_rttm_file_with_several_recordings(tmp_path):
    lines = [
        "\ufeff;; a comment",
        "SPKR-INFO one 1 <NA> <NA> <NA> unknown ann <NA> <NA>",
        "SPEAKER one 1 4 1 <NA> <NA> Zoë <NA>",
        "",
        "SPEAKER\ttwo\t1\t0\t2.5e0\t<NA>\t<NA>\tann\t<NA>\t<NA>  ",
        LINE.strip(),
    ]
    (tmp_path / "a.RTTM").write_bytes("\r\n".join(lines).encode())
    assert {recording.name: recording.spans for recording in read(tmp_path / "a.RTTM")} == {
        "one": [Span(0.5, 1.75, "ann"), Span(4, 5, "Zoë")],
        "two": [Span(0, 2.5, "ann")],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", ": the file is empty"),
        (b";; nothing", ": there is no SPEAKER line"),
        (LINE.encode("utf-16"), ", line 1: not UTF-8"),
        ((LINE + "SPEAKER one 1 2").encode(), ", line 2: expected 10 fields, found 4"),
        (LINE.replace("ann", "ann lee").encode(), ", line 1: expected 10 fields, found 11"),
        (LINE.replace(" ", ",").encode(), ", line 1: expected SPEAKER"),
        (LINE.replace("0.5", "0,5").encode(), ", line 1: the onset .* not '0,5'"),
        (LINE.replace("1.25", "-1").encode(), ", line 1: the duration"),
        (LINE.replace("1.25", "nan").encode(), ", line 1: the duration"),
        (LINE.replace("ann", "<NA>").encode(), ", line 1: the speaker's name"),
    ],
)
def test_a_bad_rttm_file(tmp_path, content, cause):
    (tmp_path / "a.rttm").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.rttm{cause}"):
        read(tmp_path / "a.rttm")
