"""Figures for calls in other languages, and for timelines that name none."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from antiphon.cli.parser import build_parser
from antiphon.metrics import quality, sources
from antiphon.metrics.quality import assessment, repetition
from antiphon.metrics.quality.edits import error_rates
from antiphon.metrics.quality.running import Skip
from antiphon.metrics.report import measure
from antiphon.metrics.sources.calls import from_timeline, read_call
from antiphon.timeline import Said

RELEASE_0_1 = """\
{"call":"c","started":"2027-01-02T16:44:22.883+00:00","consent":"given","engines":{"turn":"head"},"format":1,"type":"opening"}
{"side":"user","on":true,"at":1.0,"type":"voice"}
{"side":"user","on":false,"at":3.0,"type":"voice"}
{"side":"user","item":"a","start":1.0,"end":3.0,"text":"Where is Kyoto?","backchannel":false,"replaces":null,"type":"said"}
{"side":"agent","on":true,"at":3.5,"type":"voice"}
{"side":"agent","item":"b","start":3.5,"end":3.8,"text":"In","backchannel":false,"replaces":null,"type":"said"}
{"side":"agent","item":"b","start":3.8,"end":4.5,"text":" Japan.","backchannel":false,"replaces":null,"type":"said"}
{"side":"agent","on":false,"at":4.5,"type":"voice"}
{"item":"b","outcome":"completed","at":4.5,"type":"ended"}
{"at":5.0,"last":true,"behind":0.32,"type":"tick"}
"""  # noqa: E501


def analyze(*arguments):
    options = build_parser().parse_args(["analyze", *map(str, arguments), "--json"])
    options.run(options)


@pytest.fixture
def judged(monkeypatch):
    """The turns that a scripted judge was given. No model runs."""
    given = []

    def scripted(function, *arguments):
        if function != "judge:transcribe":
            raise Skip("not run")
        given.extend(arguments[1])
        return ["你好。"] * len(arguments[1])

    monkeypatch.setattr(assessment, "apart", scripted)
    return given


def test_a_timeline_of_the_first_release_opens_as_english(tmp_path):
    (path := tmp_path / "c.jsonl").write_text(RELEASE_0_1)
    call = read_call(path)
    assert [(turn.text, turn.language) for turn in call.turns] == [("Where is Kyoto?", "en"), ("In Japan.", "en")]
    report = measure(call)
    assert [side.words_per_minute for side in report.speakers.values()] == [90, 120]
    assert not report.notes


def test_a_reply_takes_the_language_of_its_turn_and_a_greeting_that_of_the_first():
    entries = [
        Said("agent", "greeting", 0, 1, "Hallo."),
        Said("user", "a", 1, 2, "Guten Tag.", language="de"),
        Said("user", "b", 2, 3, "你好。", language="zh"),
        Said("user", "nod", 3, 4, "嗯", backchannel=True),
        Said("agent", "reply", 4, 5, "你好。"),
    ]
    assert [turn.language for turn in from_timeline("call", entries, None).turns] == ["de", "de", "zh", "zh", "zh"]


def test_a_chinese_character_counts_as_a_word():
    assert Said("user", "a", 0, 1, "我用 Python 写，好吗？").words == 6
    assert repetition.auto_bleu2(["你好你好"]) > 0


def test_error_rates_use_the_languages_own_rules():
    assert error_rates(["今天天气很好。"], ["今天, 天汽 很好"], "zh") == pytest.approx((100 / 6, 100 / 6))
    assert error_rates(["Um acht, schön!"], ["acht schön"], "de")[0] == pytest.approx(100 / 3)
    assert error_rates(["काम"], ["कम"], "hi")[0] == 100


def test_a_calls_language_reaches_the_judge_and_skips_the_english_models(tmp_path, judged, capsys):
    lines = RELEASE_0_1.replace('"Where is Kyoto?"', '"你好吗？","language":"zh"')
    (tmp_path / "c.jsonl").write_text(lines, encoding="utf-8")
    soundfile.write(tmp_path / "c.flac", np.zeros((80_000, 2)), 16_000)
    analyze(tmp_path / "c.jsonl", "--judge", "j", "--language", "de")
    found = json.loads(capsys.readouterr().out)["quality"]
    assert [turn.language for turn in judged] == ["zh", "zh"]
    assert found["scores"]["asr_cer[j]"] == 50
    assert all("English" in found["skipped"][name] for name in ("perplexity", "bert_similarity", "dialogue_perplexity"))


def test_audio_alone_takes_the_language_from_the_flag(tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(quality, "assess", lambda _, turns, **__: given.extend(turns))
    (path := tmp_path / "c.jsonl").write_text(RELEASE_0_1)
    soundfile.write(path.with_suffix(".flac"), np.zeros((80_000, 2)), 16_000)
    untranscribed = replace(read_call(path), turns=None)
    monkeypatch.setattr(sources, "find", lambda *_: [lambda: [untranscribed]])
    analyze(path, "--quality", "--language", "de-AT")
    assert [turn.language for turn in given] == ["de", "de"]
