import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.benchmarks import scoring, suites
from antiphon.benchmarks.calls.identity import address_of
from antiphon.benchmarks.report import as_html, as_json, as_text
from antiphon.benchmarks.runs import Item, file_name, read_run
from antiphon.cli import main
from antiphon.errors import InputError
from antiphon.settings import Settings
from tests.benchmarks.toy import Toy, play


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(suites, "names", lambda: ["toy"])
    monkeypatch.setattr(suites, "named", lambda name: Toy)
    (folder := tmp_path / "data").mkdir()
    for name, reply in zip("abcd", ["yes", "yes", "<script>\x1b", "yes"], strict=True):
        (folder / f"{name}.txt").write_text(reply)
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


async def test_a_killed_run_resumes_and_repeats_no_finished_item(data, out):
    with subprocess.Popen([sys.executable, "-m", "tests.benchmarks.toy", data, out], stdout=subprocess.PIPE) as first:
        try:
            assert first.stdout.readline() == b"half-way\n"
            with pytest.raises(InputError, match="another run is writing"):
                await play(data, out, {"hang_at": "../c"})
        finally:
            first.kill()
    with (out / "items.jsonl").open("ab") as file:
        file.write(b'{"id": "../c", "res\xc3')
    assert "2 of 4 items were not played" in as_text(await scoring.score("toy", [read_run(out)], Settings(), {}))
    suite, _ = await play(data, out, {"hang_at": "../c"})
    assert suite.played == ["../c", "../d"]
    assert [outcome.id for outcome in read_run(out).finished] == ["../a", "../b", "../c", "../d"]


async def test_a_bad_item_fails_alone_and_is_tried_again_once_mended(data, out):
    (data / "b.txt").write_bytes(b"\xff")
    _, run = await play(data, out)
    text = as_text(await scoring.score("toy", [run], Settings(), {}))
    assert "1 of 4 items failed" in text and "failed: ../b: UnicodeDecodeError" in text
    (data / "b.txt").write_text("yes")
    suite, run = await play(data, out)
    assert (suite.played, [outcome.error for outcome in run.outcomes]) == (["../b"], [None] * 4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "another --seed"),
        ({"limit": 2}, "another --limit"),
        ({"given": {"hang_at": "x"}}, 'other options .hang_at: "", and now "x"'),
        ({"settings": Settings(preset="quality")}, "another system .engines: llm"),
    ],
)
async def test_a_run_resumes_only_as_it_was_begun(data, out, change, cause):
    await play(data, out)
    with pytest.raises(InputError, match=cause):
        await play(data, out, **change)
    assert len(read_run(out).finished) == 4


@pytest.mark.parametrize("name", ["a.txt", "new.txt"])
async def test_a_run_does_not_resume_with_other_data(data, out, name):
    await play(data, out)
    (data / name).write_text("no")
    with pytest.raises(InputError, match="other data"):
        await play(data, out)


async def test_a_record_of_a_later_format_or_with_a_damaged_line_is_refused(data, out):
    await play(data, out)
    (out / "items.jsonl").write_text("nonsense\n")
    with pytest.raises(InputError, match="line 1: damaged"):
        read_run(out)
    (out / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="format 1 only"):
        read_run(out)


async def test_no_secret_is_recorded(data, out):
    await play(data, out, settings=Settings(api_key="sesame", llm="openai:https://host.example/sesame/v1,model=m"))
    assert "https://host.example" in (plan := (out / "run.json").read_text()) and "sesame" not in plan
    assert address_of("wss://me:sesame@host:1/sesame?key=a@sesame") == "wss://host:1"
    assert address_of("sip:sesame@host:5060;x=sesame") == "sip:host:5060"


@pytest.mark.parametrize("render", [as_text, as_json, as_html])
async def test_a_starter_set_is_named_and_has_no_published_figure_beside_it(data, out, render):
    _, real = await play(data, out)
    shown = render(await scoring.score("toy", [real], Settings(), {}))
    assert "12.5" in shown and "the paper" in shown and "starter set" not in shown
    assert "<script>" not in shown or render is as_json
    for runs in [replace(real, starter=True)], [real, replace(real, starter=True, name="other")]:
        shown = render(await scoring.score("toy", runs, Settings(), {}))
        assert "synthetic starter set" in shown and "Moshi" not in shown and "the paper" not in shown


async def test_the_commands_run_score_and_compare(data, tmp_path, capsys):
    async def bench(*arguments):
        assert await asyncio.to_thread(main, ["bench", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    def values(text):
        return [run["tables"][0]["figures"][0]["estimate"]["value"] for run in json.loads(text)["runs"]]

    one, two = tmp_path / "one", tmp_path / "two"
    assert "says yes" in await bench("list")
    assert "75.0  30.1 to 95.4  4   12.5" in await bench("run", "toy", "--data", data, "--out", one)
    await bench("run", "toy", "--data", data, "--out", two, "--limit", 1)
    assert values(await bench("score", "toy", one, "--json", "--right", "no")) == [0]
    assert values(await bench("compare", one, two, "--json", "--out", tmp_path, "--right", "yes")) == [75, 100]
    assert "did not play the same items" in (tmp_path / "report.html").read_text()
    assert await asyncio.to_thread(main, ["bench", "score", "toy", str(one), "--out", str(two)]) == 1
    assert "whose own report would be lost" in capsys.readouterr().err


def test_a_limit_keeps_paired_items_paired():
    items = [Item(f"{group}{number}", group) for group in "xy" for number in range(10)]
    chosen = [item.id for item in Toy(Settings(), limit=3, seed=5).choose(items)]
    assert len(chosen) == 6 and [name[1] for name in chosen[:3]] == [name[1] for name in chosen[3:]]


@settings(derandomize=True, max_examples=50)
@given(st.text(), st.text())
def test_ids_make_safe_and_distinct_file_names(one, other):
    assert file_name(one).replace("-", "").isalnum() and file_name(one).isascii() and len(file_name(one)) < 80
    assert (file_name(one).lower() == file_name(other).lower()) == (one == other)
