"""`antiphon analyze`, as a user runs it."""

import base64
import io
import json
import re
from pathlib import Path

import pytest
import soundfile

from antiphon.cli import main
from antiphon.metrics import quality
from antiphon.metrics.report import page
from antiphon.timeline import Said
from tests.metrics.material import CALL, RATE, babble, write_call

HOSTILE = '</title>"><script>alert(1)</script>\x1b[2J'


@pytest.fixture
def analyze(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(["analyze", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_the_figures_of_a_call(analyze, tmp_path):
    report = json.loads(analyze(write_call(tmp_path), "--json"))
    assert (report["name"], report["span"]) == ("call", 10)
    assert report["turn_taking"] == {
        "ipu": {"count": 4, "seconds": 10.25, "per_minute": 24, "percent": 102.5},
        "pause": {"count": 0, "seconds": 0, "per_minute": 0, "percent": 0},
        "gap": {"count": 1, "seconds": 0.5, "per_minute": 6, "percent": 5},
        "overlap": {"count": 2, "seconds": 0.75, "per_minute": 12, "percent": 7.5},
    }
    assert {"kind": "gap", "start": 3, "end": 3.5, "speaker": "agent"} in report["events"]
    assert report["speakers"]["agent"]["words_per_minute"] == 30
    assert report["speakers"]["user"]["backchannel_words_per_minute"] == 12
    stop = {"count": 1, "median": 0.25, "p95": 0.25}
    counts = {"interruptions": 1, "false_interruptions": 1, "resumed": 1, "cut_ins": 0}
    assert report["interruptions"] == counts | {"time_to_stop": stop}
    (reply,) = report["replies"]
    assert (reply["gap"], reply["parts"]["end_of_turn"], reply["hidden"]["asr"]) == (0.5, 0.25, 0.15)
    assert report["switchboard"]["gap"] == {"per_minute": 5.5, "percent": 3.7}


def test_the_table(analyze, tmp_path):
    rows = [" ".join(line.split()) for line in analyze(write_call(tmp_path)).splitlines()]
    assert {"Gap 1 0.50 6.0 5.5 5.0 3.7", "Reply gap 1 500 500", "0:03.0 500 250 50 50 50 50 0 50 150"} <= set(rows)


def test_what_annotations_cannot_tell_is_null(analyze):
    Path("a.rttm").write_text("".join(f"SPEAKER {name} 1 0 1 <NA> <NA> ann <NA> <NA>\n" for name in ("one", "two")))
    one, two = map(json.loads, analyze("a.rttm", "--json", "--html", "a.html").splitlines())
    assert (one["name"], two["name"]) == ("one", "two")
    assert one["interruptions"] is one["reply_gap"] is one["quality"] is one["speakers"]["ann"]["words"] is None
    assert Path("a.html").read_text(encoding="utf-8").count("<article") == 2


def test_a_call_in_which_nobody_spoke(analyze, tmp_path):
    path = write_call(tmp_path, CALL[:1])
    assert json.loads(analyze(path, "--json"))["turn_taking"]["ipu"]["percent"] is None
    assert "no speech" in analyze(path, "--html", "a.html")


def test_words_and_names_stay_text(analyze, tmp_path):
    call = write_call(tmp_path, [*CALL, Said("user", "u4", 9.25, 11, HOSTILE)])
    name = HOSTILE.replace(" ", "")
    Path("a.rttm").write_text(f"SPEAKER {name} 1 0 1 <NA> <NA> {name} <NA> <NA>")
    assert "\x1b" not in analyze("a.rttm", call, "--html", "a.html")
    html = Path("a.html").read_text(encoding="utf-8")
    assert html.count("<script") == 1
    assert "&lt;script&gt;alert(1)" in html


def test_the_page_holds_its_audio_and_fetches_nothing(analyze, tmp_path):
    analyze(write_call(tmp_path), "--html", "a.html")
    (address,) = re.findall(r'(?:src|href)="([^"]*)"', Path("a.html").read_text(encoding="utf-8"))
    audio = soundfile.info(io.BytesIO(base64.b64decode(address.removeprefix("data:audio/mpeg;base64,"))))
    assert (audio.channels, audio.duration) == (2, pytest.approx(12, abs=0.2))


def test_audio_past_the_limit_or_damaged_is_left_out(analyze, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "AUDIO_MINUTES", 0.3)
    for name in "abc":
        write_call(tmp_path, name=name)
    Path("a.flac").write_bytes(b"")
    analyze(".", "--html", "a.html")
    html = Path("a.html").read_text(encoding="utf-8")
    assert html.count("<audio") == 1
    assert "a.flac: the file is empty" in html and "a page holds up to 0.3 minutes" in html


def test_one_bad_file_does_not_hide_the_others(analyze, caplog, tmp_path):
    Path("bad.jsonl").touch()
    write_call(tmp_path)
    assert "1 of 2 files" in analyze(".", "--html", "a.html", status=1)
    assert "bad.jsonl: the file is empty" in caplog.text
    assert "It is noon." in Path("a.html").read_text(encoding="utf-8")


def test_the_page_never_replaces_a_recording(analyze, tmp_path):
    assert "must end in .html" in analyze("--html", "call.flac", write_call(tmp_path), status=1)


def test_quality_is_shown_in_every_form(analyze, monkeypatch, tmp_path):
    asked = []

    def assess(recording, turns, *, reference, options):
        asked.append((soundfile.info(recording).channels, [(t.side, t.text) for t in turns], reference, options.judges))
        return quality.Quality({"asr_wer": 12.5}, {"utmos": "no model was given"})

    monkeypatch.setattr(quality, "assess", assess)
    Path("words.txt").write_text("What is\nthe time\n")
    text = analyze(write_call(tmp_path), "--quality", "--reference", "words.txt", "--judge", "a", "--html", "a.html")
    for shown in text, Path("a.html").read_text(encoding="utf-8"):
        assert "12.50" in shown and "utmos: no model was given" in shown
    turns = [("user", "What is the time?"), ("agent", "It is noon."), ("user", "Uh huh")]
    assert asked == [(2, turns, "What is the time", ("a",))]

    soundfile.write("user.wav", babble(3, [(1, 2)]), RATE)
    soundfile.write("agent.wav", babble(3, []), RATE)
    report = json.loads(analyze("user.wav", "agent.wav", "--quality", "--json"))
    assert report["quality"] == {"scores": {"asr_wer": 12.5}, "skipped": {"utmos": "no model was given"}}
    assert asked[1] == (2, [("user", "")], None, ())
