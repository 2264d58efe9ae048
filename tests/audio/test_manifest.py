import json

import numpy as np
import pytest
import soundfile

from antiphon.audio import Audio
from antiphon.audio.manifest import read_manifest, speech_span
from antiphon.errors import InputError

RATE = 16_000
TIME = np.arange(2 * RATE) / RATE
VOICE = 0.3 * np.sin(2 * np.pi * 300 * TIME) * ((abs(TIME - 0.7) < 0.2) | (abs(TIME - 1.3) < 0.1))  # 0.5 s to 1.4 s
HISS = np.random.default_rng(0).normal(0, 0.05, len(TIME))
LINE = {"file": "a.wav", "kind": "question"}


def read(folder, text):
    soundfile.write(folder / "a.wav", VOICE, RATE)
    (folder / "manifest.jsonl").write_bytes(text.encode())
    return read_manifest(folder)


def test_labels_are_read_from_a_file_saved_on_windows(tmp_path):
    line = LINE | {"start": 0.4, "End": 1.5, "pauses": [[0.9, 1.2]], "spliced": True, "text": "a\u2028b", "notes": 1}
    [clip] = read(tmp_path, "\ufeff" + json.dumps(line, ensure_ascii=False) + "\r\n \r\n")
    assert (clip.path, clip.kind, clip.audio.rate, clip.text) == (tmp_path / "a.wav", "question", RATE, "a\u2028b")
    assert (clip.start, clip.end, clip.pauses) == (0.4, 1.5, ((0.9, 1.2),))
    assert (clip.spliced, clip.burst, clip.unfinished) == (True, False, False)


def test_missing_times_come_from_the_energy(tmp_path):
    [clip] = read(tmp_path, json.dumps(LINE | {"start": 0, "end": None}))
    assert (clip.start, clip.end) == pytest.approx((0, 1.4))


def test_source_falls_back_on_repo_then_voice(tmp_path):
    origins = [{"source": "s", "repo": "r"}, {"repo": "r", "voice": "v"}, {"voice": 7}, {}]
    clips = read(tmp_path, "\n".join(json.dumps(LINE | origin) for origin in origins))
    assert [clip.source for clip in clips] == ["s", "r", "7", ""]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{file: a.wav}", "not JSON"),
        ("[]", "one JSON object"),
        ('{"file": "a.wav"}', "kind: Field required"),
        (json.dumps(LINE | {"file": "b.wav"}), r"b\.wav: No such file"),
        (json.dumps(LINE | {"start": "0:05"}), "start: .*number"),
        (json.dumps(LINE | {"start": 500, "end": 1400}), "does not fit a clip of 2.00 s"),
        (json.dumps(LINE | {"pauses": [[1.2, 0.9]]}), "pause from 1.2 s"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"manifest\.jsonl, line 3: .*{cause}"):
        read(tmp_path, json.dumps(LINE) + "\n\n" + line)


def test_a_folder_without_clips_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"expected manifest\.jsonl or .* in it, with the fields file, kind"):
        read_manifest(tmp_path)
    with pytest.raises(InputError, match="lists nothing"):
        read(tmp_path, "\n")


@pytest.mark.parametrize(
    "samples",
    [VOICE / 100, VOICE + HISS, VOICE + HISS * (TIME > 0.3), VOICE + 0.2, VOICE + (np.arange(len(TIME)) == 29_000)],
    ids=["quiet", "noisy", "noisy and padded", "offset", "click"],
)
def test_speech_is_found_in_an_imperfect_recording(samples):
    assert speech_span(Audio(samples.astype(np.float32), RATE)) == pytest.approx((0.5, 1.4), abs=0.021)


@pytest.mark.parametrize("samples", [HISS, HISS * 0, HISS[:5]], ids=["noise", "silence", "shorter than a frame"])
def test_a_clip_in_which_nothing_stands_out_is_taken_whole(samples):
    assert speech_span(Audio(samples.astype(np.float32), RATE)) == (0, len(samples) / RATE)
