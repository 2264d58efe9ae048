"""Specs, and kinds that third parties add."""

import importlib
from typing import get_args

import pytest

from antiphon.cli import main
from antiphon.engines import catalogue
from antiphon.engines.kind import Stage
from antiphon.errors import InputError
from antiphon.settings import Settings

PLUGIN = """
from antiphon.engines.kind import Kind
KIND = Kind("a voice of ours", None, takes="a speaker", options=("pitch",))
HEAVY = Kind("a heavy one", None, modules=("not_installed_anywhere",), extra="heavy")
"""


@pytest.mark.parametrize(
    ("stage", "text", "kind", "source", "name"),
    [
        ("asr", "openai/whisper-small", "whisper", "openai/whisper-small", "whisper-small"),
        ("asr", " Whisper ", "whisper", "openai/whisper-base", "whisper-base"),
        ("llm", "http://me:secret@127.0.0.1:8080/v1", "openai", "http://me:secret@127.0.0.1:8080/v1", "openai"),
        ("llm", "https://127.0.0.1/v1, model=qwen3:4b", "openai", "https://127.0.0.1/v1", "qwen3:4b"),
        ("llm", "https://127.0.0.1/v1,model=/srv/models/qwen", "openai", "https://127.0.0.1/v1", "qwen"),
        ("llm", "llama:/models/a,b,name=mine", "llama", "/models/a,b", "mine"),
        ("tts", "en_GB-cori-high", "piper", "en_GB-cori-high", "en_GB-cori-high"),
        ("e2e", "ws://127.0.0.1:9/v1/realtime", "realtime", "ws://127.0.0.1:9/v1/realtime", "realtime"),
        ("turn", "head", "head", "", "head"),
    ],
)
def test_a_spec(stage, text, kind, source, name):
    spec = catalogue.parse(stage, text)
    assert (spec.kind, spec.source, spec.name) == (catalogue.load_kind(catalogue.kinds(stage)[kind]), source, name)


def test_every_kind_is_listed(capsys):
    assert main(["engines"]) == 0
    listing = capsys.readouterr().out
    assert "cannot import" not in listing
    assert all(f"\n  {name} " in listing for stage in get_args(Stage) for name in catalogue.kinds(stage))


def test_a_third_party_adds_kinds_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme_voice.py").write_text(PLUGIN)
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[antiphon.engines]\ntts.acme = acme_voice:KIND\ntts.big = acme_voice:HEAVY")
    monkeypatch.syspath_prepend(tmp_path)
    spec = catalogue.parse("tts", "acme:ada,pitch=2")
    assert (spec.kind, spec.options) == (importlib.import_module("acme_voice").KIND, {"pitch": "2"})
    with pytest.raises(InputError, match=r'pip install ".\[heavy\]"'):
        catalogue.parse("tts", "big")


@pytest.mark.parametrize(
    ("e2e", "stages"), [([], ["llm"]), (["URL"], ["e2e", "llm"]), (["none", "URL"], ["llm", "e2e"])]
)
def test_the_first_model_is_the_default(e2e, stages):
    settings = Settings(e2e=[text.replace("URL", "ws://127.0.0.1:9") for text in e2e])
    assert [spec.stage for spec in settings.menu.models] == stages
    assert any(spec.stage == "llm" for spec in settings.wanted) == (stages[0] == "llm")
