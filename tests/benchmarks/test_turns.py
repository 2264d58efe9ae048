import asyncio
import json

import pytest
import soundfile

from antiphon.benchmarks.turns import SCENARIOS, run_turns
from antiphon.benchmarks.turns.scenarios import BY_NAME
from antiphon.benchmarks.turns.starter import starter_clips
from antiphon.errors import CallError, InputError
from tests.clients.peer import URL, Peer, answer_calls, speech, tone

CLIPS = {
    "question": (speech(0.6), {}),
    "hesitation": (speech(0.4, 0.5, 0.4), {"spliced": True}),
    "stop": (speech(0.5), {}),
    "backchannel": (speech(0.2), {}),
    "noise": (speech(0.2), {"burst": True}),
}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    async def run(*scenarios, kinds=CLIPS, limit=1, **behaviour):
        answer_calls(monkeypatch, **{"gap_s": 0.3} | behaviour)
        with (tmp_path / "manifest.jsonl").open("w") as manifest:
            for kind in kinds:
                audio, labels = CLIPS[kind]
                soundfile.write(tmp_path / f"{kind}.wav", audio.samples, audio.rate)
                print(json.dumps({"file": f"{kind}.wav", "kind": kind, **labels}), file=manifest)
        data = tmp_path if kinds else None
        await run_turns(
            URL,
            key=None,
            data=data,
            out=tmp_path,
            scenarios=list(scenarios),
            limit=limit,
            synthesise=lambda texts: [tone(1) for _ in texts],
        )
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
    with pytest.raises(CallError):
        await bench("latency", "noise", drops_at_s=6, reply_s=1.5, yields_after_s=9)
    report = json.loads((tmp_path / "turns.json").read_text())
    assert (report["format_version"], list(report["scenarios"])) == (1, ["latency"])
    assert report["scenarios"]["latency"]["items"][0]["clip"] == str(tmp_path / "question.wav")


@pytest.mark.looptime
async def test_falling_behind_the_clock_is_reported(bench, monkeypatch, capsys):
    send = Peer.send

    async def slow_send(peer, message):
        await asyncio.sleep(0.2 if len(peer.frame_times) == 10 else 0)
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


def test_the_starter_set_fills_every_scenario_and_its_pauses_lie_inside_speech():
    clips = starter_clips(lambda texts: [tone(1, 8000) for _ in texts])
    assert [len(BY_NAME[name].choose(clips, BY_NAME[name].default_clips)) for name in SCENARIOS] == [
        BY_NAME[name].default_clips for name in SCENARIOS
    ]
    for clip in BY_NAME["hesitation"].choose(clips, 4):
        [(first, last)] = clip.pauses
        assert clip.start < first < last < clip.end == pytest.approx(clip.audio.seconds - 0.3)
        assert not clip.audio.samples[round(first * 8000) : round(last * 8000)].any()


async def test_bad_choices_are_refused(bench):
    with pytest.raises(InputError, match="choose from latency"):
        await bench("speed")
    with pytest.raises(InputError, match="at least 1"):
        await bench("latency", limit=0)
