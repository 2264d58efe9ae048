"""`antiphon export`, on recorded calls and on timelines made to measure."""

import csv
import json
import os
import shutil
import signal
from types import SimpleNamespace
from unittest.mock import create_autospec

import httpx2
import numpy as np
import pytest
import soundfile
from huggingface_hub import DatasetCard, HfApi, errors
from websockets.asyncio.client import connect

from antiphon.cli import main
from antiphon.metrics.export import clips, destination, hub
from antiphon.timeline import Ended, Opening, Said, Stages, Switch, Tick, Typed
from tests import scripted
from tests.metrics.material import RATE, write_call
from tests.servers import eventually


def exchange(number, at, question="Well?", gap=0.5):
    item, end = f"item_{number}", at + 1
    return [
        Said("user", f"item_f{number}", at, end, question),
        Stages(item, end, end, end + 0.1, end + 0.1, end + 0.2, end + 0.2, end + 0.2, end + gap),
        Said("agent", item, end + gap, end + 1, "Quite"),
        Said("agent", item, end + 1, end + 2, " so."),
        Ended(item, "completed", end + 2),
    ]


@pytest.fixture
def calls(tmp_path):
    (tmp_path / "calls").mkdir()
    return tmp_path / "calls"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "calls-export"


def record(folder, name, entries=None, *, consent="given", llm="small", ratings=()):
    opening = Opening(name, "2026-01-01T00:00:00Z", consent, {"llm": llm})
    path = write_call(folder, [opening, *(exchange(1, 1) if entries is None else entries), Tick(12, last=True)], name)
    lines = [{"call": name, "item": item, "question": asked, "score": score} for item, asked, score in ratings]
    if lines:
        path.with_suffix(".ratings").write_text("".join(json.dumps(line | {"format": 1}) + "\n" for line in lines))
    return path


def export(*arguments):
    return main(["export", *map(str, arguments)])


def rows(out, *columns):
    found = map(json.loads, (out / "train/metadata.jsonl").read_bytes().splitlines())
    return [tuple(row[column] for column in columns) for row in found]


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_typed_turn_goes_with_its_reply(calls, out):
    record(calls, "a", [*exchange(1, 1), Typed("item_t", "And in writing?", 5), *exchange(2, 5)[2:]])
    assert export(calls) == 0 and rows(out, "user_text") == [("Well?",), ("And in writing?",)]


async def test_a_servers_calls_are_exported_with_their_systems_and_ratings(start, calls, out, capsys):
    server = await start([scripted.spec("llm", "wise", scripted.Mind())], record=calls, record_all=True)
    for query, model in (("consent=true", "llm"), ("consent=true", "wise"), ("", "llm")):
        async with connect(f"{server.url}?timeline=true&{query}", proxy=None) as call:
            await call.send(json.dumps({"type": "session.update", "session": {"type": "realtime", "model": model}}))
            await call.send(json.dumps({"type": "input_audio_buffer.append", "audio": server.speech("Grüß dich.")}))
            seen = {}
            while "ended" not in seen:
                entry = json.loads(await call.recv()).get("entry", {})
                seen[entry.get("type")] = entry
        rating = {"call": seen["opening"]["call"], "item": seen["ended"]["item"], "question": "relevance"}
        await server.post("/page/ratings", json=rating | {"score": len(model)})
    await eventually(lambda: sum(b'"last":true' in path.read_bytes() for path in calls.glob("*.jsonl")) == 3)
    assert export(calls) == 0
    assert sorted(rows(out, "llm", "user_text", "rating_relevance")) == [
        ("llm", "Grüß dich.", 3),
        ("wise", "Grüß dich.", 4),
    ]
    for (name,) in rows(out, "file_name"):
        assert abs(soundfile.read(out / "train" / name)[0]).max(axis=0).min() > 0.01
    assert "Calls left out: 1 without consent." in capsys.readouterr().out
    assert not [path for path in [out, *out.rglob("*")] if path.stat().st_mode & 0o077]


def test_clips_hold_the_recorded_samples_even_where_they_overlap(calls, out):
    path = record(calls, "a", [*exchange(1, 1), *exchange(2, 3.5), *exchange(3, 20)])
    export(calls)
    whole = soundfile.read(path.with_suffix(".flac"), dtype="int16")[0]
    heard = rows(out, "file_name", "start_s", "end_s")
    assert [row[1:] for row in heard] == [(0.7, 4.3), (3.2, 6.8)] and len(sheet(out / "replies.csv")) == 3
    for name, start, end in heard:
        clip = soundfile.read(out / "train" / name, dtype="int16")[0]
        assert np.array_equal(clip, whole[round(start * RATE) : round(end * RATE)])
    assert (out / sheet(out / "replies.csv")[0]["file_name"]).exists()


def test_a_reply_belongs_to_the_system_that_began_it(calls, out):
    switches = [Switch({"e2e": "whole"}, 8), Switch({"llm": "large"}, 2.3)]  # the second before the reply is audible
    record(calls, "a", [*exchange(1, 1), *switches, *exchange(2, 5, gap=0.7), *exchange(3, 9)])
    export(calls)
    assert rows(out, "system", "reply_gap_ms") == [("llm=small", 500), ("llm=large", 700), ("e2e=whole", 500)]


def test_each_reply_gets_the_words_that_it_answers(calls, out):
    entries = [
        Said("agent", "item_1", 0, 0.5, "Hello."),
        Said("user", "u1", 1, 2, "What is"),
        Said("agent", "item_2", 2.5, 2.6, "I"),
        Said("user", "u2", 1, 4, "What is the time?", replaces="u1"),
        Ended("item_3", "completed", 4.5),  # a tool call
        Said("agent", "item_4", 4.6, 4.8, "Mm.", backchannel=True),
        Said("user", "u3", 4.7, 4.9, "Yes.", backchannel=True),
        Said("agent", "item_5", 5, 6, "Noon."),
    ]
    record(calls, "a", entries)
    export(calls)
    assert rows(out, "user_text", "agent_text") == [("", "Hello."), ("What is", "I"), ("What is the time?", "Noon.")]


def test_a_turn_that_began_while_a_reply_was_being_made_is_left_for_the_next(calls, out):
    slow = [Said("user", "u1", 1, 2, "First."), Stages("item_1", 2, 2.1, 3.2, 3.2, 3.3, 3.3, 3.3, 3.4)]
    record(calls, "a", [*slow, *exchange(2, 3, "Second.")])
    export(calls)
    assert rows(out, "user_text") == [("First.",), ("Second.",)]


def test_the_last_rating_stands_and_stray_or_torn_ones_are_counted(calls, out, capsys):
    given = [("item_1", "fit", 1), ("item_1", "fit", 3), ("item_f1", "fit", 4), ("item_9", "fit", 4)]
    path = record(calls, "a", ratings=given).with_suffix(".ratings")
    other = b'{"call":"b","item":"item_1","question":"fit","score":4}\n'
    path.write_bytes(b'{"call":"a","question":"\xc3\n' + path.read_bytes() + other + b'{"ca')
    export(calls)
    assert rows(out, "rating_fit") == [(3,)]
    assert "Ratings left out: 2 damaged, 3 not of a reply in that call." in capsys.readouterr().out


def test_the_interval_counts_calls_and_not_ratings(calls, out, capsys):
    for number, score in enumerate([2, 2, 3, 3, 3, 4]):
        entries = [*exchange(1, 1, gap=0.3), *exchange(2, 5, gap=0.3 + number / 10)]
        record(calls, f"a{number}", entries, ratings=[("item_1", "fit", score), ("item_2", "fit", score)])
    record(calls, "b", llm="tiny", ratings=[("item_1", "fit", 1)])
    record(calls, "c", llm="tiny", ratings=[("item_1", "fit", 1)])
    export(calls)
    small, tiny = sheet(out / "summary.csv")
    figures = [float(small[name]) for name in ("ratings", "mean", "low", "high", "median_gap_ms")]
    assert figures == pytest.approx([12, 2.833, 2.043, 3.623, 300], abs=0.001)  # Student's interval of the six
    assert (tiny["mean"], tiny["low"]) == ("1.0", "")
    assert "mean 2.83 (n=12), 95% interval 2.04 to 3.62" in capsys.readouterr().out


def test_damage_costs_no_more_than_it_must(calls, out, capsys, caplog):
    killed = record(calls, "a")
    killed.write_bytes(killed.read_bytes().replace(b',"language":"en"', b"").rsplit(b"\n", 3)[0] + b'\n{"item":"it')
    sound = killed.with_suffix(".flac")
    sound.write_bytes(sound.read_bytes()[: sound.stat().st_size // 4])
    record(calls, "b").with_suffix(".flac").unlink()
    record(calls, "c").with_suffix(".flac").write_text("not audio")
    record(calls, "d").with_suffix(".ratings").write_text('{"format":2,"stars":5}\n')
    record(calls, "e").write_text("")
    record(calls, "f").unlink()
    record(calls, "0", [])
    shutil.copy(killed, calls / "a copy.jsonl")
    assert export(calls) == 0
    assert rows(out, "call", "outcome", "file_name") == [("a", "unfinished", "000002/001.flac")]
    assert [row["call"] for row in sheet(out / "replies.csv")] == ["a", "b", "c"]
    printed = capsys.readouterr()
    for part in (
        "as far as they go: 1",
        "summary: 2",
        "2 unreadable",
        "1 with no timeline",
        "1 with no reply",
        "1 copied",
    ):
        assert part in printed.out
    assert "format 2, and this Antiphon reads 1; upgrade it" in caplog.text + printed.err


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("a;=1+1", "a;'=1+1"),
        ("007", "'007"),
        ('3 "Grüße",\n你好', '3 "Grüße", 你好'),
        ("x\n---\n```\n<img src=x>", "x --- ``` <img src=x>"),
    ],
)
def test_text_stays_text(calls, out, text, cell):
    record(calls, "a", exchange(1, 1, text), llm=text, ratings=[("item_1", text, 2)])
    export(calls)
    (row,), (summary,) = sheet(out / "replies.csv"), sheet(out / "summary.csv")
    assert row["user_text"] == row["llm"] == summary["question"] == cell
    assert (out / "replies.csv").read_bytes().startswith(b"\xef\xbb\xbf") and rows(out, "llm") == [(text,)]
    card = DatasetCard((out / "README.md").read_text())
    assert [feature["name"] for feature in card.data["configs"][0]["features"]][-1] == f"rating_{cell}".replace("'", "")
    assert all(line.startswith("    ") for line in card.text.split("blind test.")[1].splitlines() if line)


def test_nothing_is_overwritten_and_deleted_calls_are_pointed_out(calls, out, capsys, caplog):
    record(calls, "a")
    record(calls, "b")
    export(calls)
    for path in calls.glob("b.*"):
        path.unlink()
    assert export(calls) == export(calls, "--out", calls) == export(calls, "--out", calls / "a.flac") == 1
    assert rows(out, "call") == [("a",), ("b",)] and len(list(calls.iterdir())) == 2
    capsys.readouterr(), caplog.clear()
    assert export(calls, "--out", out.with_name("again")) == 0
    assert rows(out.with_name("again"), "call") == [("a",)]
    assert f"{out} still holds calls that were deleted or have lost their consent (1: b)" in (
        caplog.text + capsys.readouterr().err
    )


def test_without_a_consented_call_nothing_is_made(calls, capsys):
    record(calls, "a", consent="not_given")
    assert export(calls) == 1 and "1 without consent" in capsys.readouterr().err
    assert list(calls.parent.iterdir()) == [calls]


def test_an_interrupted_export_leaves_nothing(calls, monkeypatch):
    record(calls, "a")
    monkeypatch.setattr(clips, "stream_audio", lambda _: os.kill(os.getpid(), signal.SIGTERM))
    assert export(calls) == 130 and list(calls.parent.iterdir()) == [calls]


def test_what_a_killed_export_left_is_removed_but_a_running_one_is_not(calls):
    record(calls, "a")
    with destination.staged(calls.with_name("running")) as running:
        (killed := calls.with_name(".antiphon-partial-x") / "export").mkdir(parents=True)
        assert export(calls) == 0 and running.exists() and not killed.parent.exists()


@pytest.fixture
def api(monkeypatch, calls):
    record(calls, "a")
    api = create_autospec(HfApi, instance=True)
    api.whoami.return_value = {"name": "me"}
    response = httpx2.Response(404, request=httpx2.Request("GET", "http://127.0.0.1"))
    api.dataset_info.side_effect = errors.RepositoryNotFoundError("none", response=response)

    def create(name, *, private, **_):
        api.dataset_info.side_effect = lambda _: SimpleNamespace(private=private, siblings=[])

    api.create_repo.side_effect = create
    monkeypatch.setattr(hub, "HfApi", lambda: api)
    return api


@pytest.mark.parametrize("flags", [[], ["--public"]])
def test_an_upload_is_private_unless_asked(api, calls, out, flags):
    assert export(calls, "--out", out.with_name("local")) == 0 and not api.mock_calls
    assert export(calls, "--upload", "talks", *flags) == 0
    api.create_repo.assert_called_once_with("me/talks", repo_type="dataset", private=not flags, exist_ok=True)
    assert api.upload_folder.call_args.kwargs["folder_path"] == out


@pytest.mark.parametrize(
    ("private", "file", "why"), [(False, ".gitattributes", "is public"), (True, "x", "holds files")]
)
def test_a_repository_that_is_public_or_in_use_is_refused(api, calls, out, capsys, private, file, why):
    api.dataset_info.side_effect = [SimpleNamespace(private=private, siblings=[SimpleNamespace(rfilename=file)])]
    assert export(calls, "--upload", "me/talks") == 1 and why in capsys.readouterr().err
    assert not api.upload_folder.called and not out.exists()


def test_a_failed_upload_keeps_the_export(api, calls, out, capsys):
    api.upload_folder.side_effect = httpx2.ConnectError("no route")
    assert export(calls, "--upload", "me/talks") == 1 and "failed: no route" in capsys.readouterr().err
    assert rows(out, "call") == [("a",)]
