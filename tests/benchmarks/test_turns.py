import asyncio
import json
from typing import get_args

import pytest
import soundfile

from antiphon.audio.manifest import list_clips
from antiphon.benchmarks import runner, scoring
from antiphon.benchmarks.calls import Server
from antiphon.benchmarks.report import as_text
from antiphon.benchmarks.suites.turns import SUITE, starter
from antiphon.benchmarks.suites.turns.scenarios import BY_NAME
from antiphon.benchmarks.suites.turns.suite import Name
from antiphon.errors import InputError
from antiphon.settings import Settings
from tests.clients.peer import URL, Peer, answer_calls, speech, tone

CLIPS = {
    "question": (speech(0.6), {}),
    "hesitation": (speech(0.4, 0.5, 0.4), {"spliced": True}),
    "stop": (speech(0.5), {}),
    "backchannel": (speech(0.2), {}),
    "noise": (speech(0.2), {"burst": True}),
}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr(starter, "recite_all", lambda texts, *_: [tone(1, 8000) for _ in texts])
    return Settings(cache_dir=tmp_path / "cache")


@pytest.fixture
def bench(tmp_path, monkeypatch, settings):
    async def run(*scenarios, kinds=CLIPS, limit=1, calls=None, **behaviour):
        answer_calls(monkeypatch, **{"gap_s": 0.3} | behaviour)
        with (tmp_path / "manifest.jsonl").open("w") as manifest:
            for kind in kinds:
                audio, labels = CLIPS[kind]
                soundfile.write(tmp_path / f"{kind}.wav", audio.samples, audio.rate)
                print(json.dumps({"file": f"{kind}.wav", "kind": kind, **labels}), file=manifest)
        data = tmp_path if kinds else None
        work = await runner.load("turns", SUITE(settings, {"scenario": scenarios}, limit=limit, calls=calls), data)
        played = await runner.play(work, Server(URL, None, settings), tmp_path)
        print(as_text(await scoring.score("turns", [played], settings, {})))
        return json.loads((tmp_path / "turns.json").read_text())

    return run


@pytest.mark.looptime
@pytest.mark.parametrize(
    ("scenario", "behaviour", "expected"),
    [
        ("latency", {}, {"gap_p50_ms": 320, "stall_p95_ms": 20, "unanswered": 0, "talked_over": 0}),
        ("latency", {"gap_s": None}, {"gap_p50_ms": 10_000, "stall_p95_ms": None, "unanswered": 1}),
        ("hesitation", {}, {"cut_in": 1, "natural": 0}),
        ("hesitation", {"gap_s": 0.6}, {"cut_in": 0, "gap_p50_ms": 620}),
        ("bargein", {"reply_s": 9, "gap_s": 0.5}, {"tried": 1, "yielded": 1, "give_way_p50_ms": 100}),
        ("bargein", {"reply_s": 9, "yields_after_s": 9}, {"yielded": 0, "silent_p50_ms": 3800}),
        ("bargein", {"reply_s": 0.3}, {"tried": 0, "give_way_p50_ms": None}),
        ("bargein-echo", {"reply_s": 9, "yields_after_s": 99}, {"tried": 1, "yielded": 0}),
        ("backchannel", {"reply_s": 9}, {"tried": 1, "kept": 0, "hole_p50_ms": None}),
        ("noise", {"reply_s": 9, "yields_after_s": 0.4}, {"kept": 1, "hole_p50_ms": 20}),
        ("echo", {}, {"fooled": 1}),
        ("echo", {"max_turns": 1}, {"fooled": 0, "stall_p95_ms": 20}),
        ("echo", {"gap_s": None}, {"fooled": 1, "stall_p95_ms": 10_000}),
        ("jitter", {"lead_s": 0.2, "reply_s": 3}, {"underruns": 0, "unanswered": 0}),
    ],
)
async def test_measures_match_the_scripted_behaviour(bench, scenario, behaviour, expected):
    summary = (await bench(scenario, **behaviour))["scenarios"][scenario]["summary"]
    assert {measure: summary[measure] for measure in expected} == expected


@pytest.mark.looptime
async def test_a_question_with_a_long_pause_is_talked_over_and_has_no_gap(bench, monkeypatch):
    monkeypatch.setitem(CLIPS, "question", CLIPS["hesitation"])
    summary = (await bench("latency"))["scenarios"]["latency"]["summary"]
    assert (summary["talked_over"], summary["unanswered"], summary["gap_p50_ms"]) == (1, 0, None)


@pytest.mark.looptime
async def test_jitter_starves_a_server_with_no_lead(bench):
    report = await bench("jitter", lead_s=0, reply_s=5)
    assert report["scenarios"]["jitter"]["summary"]["underruns"] > 0


@pytest.mark.looptime
async def test_a_scenario_that_lacks_clips_or_openers_is_not_run(bench, capsys):
    report = await bench("hesitation", "backchannel", kinds=["backchannel"])
    assert report["scenarios"] == {"hesitation": {"run": False}, "backchannel": {"run": False}}
    assert capsys.readouterr().out.count("not run") == 2


@pytest.mark.looptime
async def test_finished_scenarios_outlast_a_dropped_call(bench, tmp_path):
    report = await bench("latency", "noise", drops_at_s=6, reply_s=1.5, yields_after_s=9)
    assert (report["format_version"], list(report["scenarios"])) == (1, ["latency"])
    assert report["scenarios"]["latency"]["items"][0]["clip"] == str(tmp_path / "question.wav")
    assert list(SUITE.find(tmp_path / "turns.json").failed) == ["noise 1"]


@pytest.mark.looptime
async def test_falling_behind_the_clock_is_reported(bench, monkeypatch, capsys):
    send = Peer.send

    async def slow_send(peer, message):
        await asyncio.sleep(0.2 if len(peer.frame_times) == 100 else 0)
        await send(peer, message)

    monkeypatch.setattr(Peer, "send", slow_send)
    await bench("latency")
    assert "fell 180 ms behind the wall clock" in capsys.readouterr().out


@pytest.mark.looptime
async def test_the_starter_set_is_named_in_the_report(bench, capsys):
    report = await bench("latency", kinds=[], limit=2)
    assert report["data"] == "synthetic starter set"
    assert report["scenarios"]["latency"]["summary"]["clips"] == 2
    assert "synthetic starter set" in capsys.readouterr().out


def test_the_starter_set_fills_every_scenario_and_its_pauses_lie_inside_speech(settings):
    listings = list_clips(starter.starter_folder(settings))
    assert get_args(Name) == tuple(BY_NAME)
    assert all(len(each.choose(listings, each.default_clips, 0)) == each.default_clips for each in BY_NAME.values())
    for clip in (listing.load() for listing in BY_NAME["hesitation"].choose(listings, 4, 0)):
        [(first, last)] = clip.pauses
        assert clip.start < first < last < clip.end == pytest.approx(clip.audio.seconds - 0.3)
        assert not clip.audio.samples[round(first * 8000) : round(last * 8000)].any()


@pytest.mark.looptime
async def test_under_load_the_callers_are_on_at_once(bench):
    summary = (await bench("load", limit=2, calls=3))["scenarios"]["load"]["summary"]
    assert (summary["clips"], summary["callers"], summary["at_once"], summary["gap_p95_ms"]) == (6, 3, 3, 320)


@pytest.mark.looptime
async def test_a_bad_clip_spoils_no_call(settings, monkeypatch, tmp_path):
    answer_calls(monkeypatch, gap_s=0.3)
    soundfile.write(tmp_path / "good.wav", speech(0.6).samples, 16_000)
    (tmp_path / "manifest.csv").write_text("file,kind\ngone.wav,question\ngood.wav,question\n")
    work = await runner.load("turns", SUITE(settings, {"scenario": ["latency"]}), tmp_path)
    good, bad = (await runner.play(work, Server(URL, None, settings), tmp_path)).outcomes
    assert good.result["clips"][0]["gap_ms"] == 320
    assert "gone.wav" in bad.error


async def test_a_stored_file_of_format_1_opens_by_itself(settings, tmp_path):
    items = [{"clip": "a", "stall_ms": 20, "underruns": 0, "talked_over": False, "gap_ms": gap} for gap in (300, 500)]
    scenarios = {"latency": {"run": True, "client_lag_ms": 90, "items": items}, "echo": {"run": False}}
    stored = {"format_version": 1, "data": "clips", "scenarios": scenarios}
    (tmp_path / "turns.json").write_text(json.dumps(stored))
    report = await scoring.score(*scoring.open_runs([tmp_path]), settings, {})
    [gap] = [figure.estimate for figure in report.runs[0].scores.tables[0].figures if figure.name == "gap p50"]
    assert (gap.value, gap.low, gap.high, gap.n) == (400, 300, 500, 2)
    assert "fell 90 ms behind" in as_text(report)
    (tmp_path / "turns.json").write_text(json.dumps(stored | {"format_version": 2}))
    with pytest.raises(InputError, match="of format 1"):
        scoring.open_runs([tmp_path], "turns")


def test_an_unknown_scenario_is_refused(settings):
    with pytest.raises(InputError, match=r"--scenario: .*latency"):
        SUITE(settings, {"scenario": ["speed"]})
