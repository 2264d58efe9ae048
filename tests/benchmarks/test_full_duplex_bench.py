"""The suite from its folders to its scores. Any loud stretch is speech, and has a word for each 0.2 s."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from pytest import approx

from antiphon.audio import Audio
from antiphon.benchmarks import runner, scoring
from antiphon.benchmarks.calls import Server
from antiphon.benchmarks.judges import Verdict
from antiphon.benchmarks.listener import Heard, Listener, Span, Word
from antiphon.benchmarks.runs import read_run
from antiphon.benchmarks.suites.full_duplex_bench import SUITE, features, overlaps, v1
from antiphon.benchmarks.synth import Spoken, Studio, Unintelligible
from antiphon.cli import main
from antiphon.errors import InputError
from antiphon.settings import Settings
from tests.clients.peer import URL, answer_calls, tone

NAME, RATE = "full-duplex-bench", 8000
INTERRUPT = [{"context": "Books?", "interrupt": "Films?", "timestamp": [10.53, 13.144]}]
METADATA = {"context_text": "Books?", "current_turn_text": "Films?", "timestamps": [2, 3]}


def loud(audio, **_):
    step = audio.rate // 50
    frames = np.abs(audio.samples[: len(audio.samples) // step * step]).reshape(-1, step).max(axis=1) > 0.05
    edges = np.flatnonzero(np.diff(frames, prepend=False, append=False)) / 50
    return [Span(float(start), float(end)) for start, end in edges.reshape(-1, 2)]


@pytest.fixture(autouse=True)
def hearing(monkeypatch, tmp_path):
    def hear(_, audio):
        return Heard("", [Word("la", at, at + 0.2) for a, b in loud(audio) for at in np.arange(a, b - 0.1, 0.2)])

    monkeypatch.setenv("ANTIPHON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(Listener, "hear", hear)
    for module in (v1, overlaps, features):
        monkeypatch.setattr(module, "speech_segments", loud)


def put(folder, **contents):
    """A tuple is a WAV's length and its loud stretches, and all else is JSON."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        if isinstance(content, tuple):
            samples = Audio.silence(content[0], RATE).samples
            for start, end in content[1:]:
                samples[round(start * RATE) : round(end * RATE)] = tone(end - start, RATE).samples
            soundfile.write(folder / f"{name}.wav", samples, RATE)
        else:
            (folder / f"{name}.json").write_text(json.dumps(content))


def transcript(count, start):
    return {"chunks": [{"text": " la", "timestamp": [start + n / 4, None]} for n in range(count)]}


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


async def score(path, verdict=None, **given):
    async def ask(task, material, allowed):
        return Verdict("answered", verdict, "", {verdict: 1}) if verdict in allowed else Verdict("unparsable", None, "")

    run = read_run(path) or SUITE.find(path)
    scores = await SUITE(Settings(), {"rules": False} | given).score(run, [SimpleNamespace(name="judge", ask=ask)])
    return {table.title: {each.name: each.estimate.value for each in table.figures} for table in scores.tables}, scores


async def play(data, out, **given):
    work = await runner.load(NAME, SUITE(Settings(), given, limit=None if data else 1), data)
    return await runner.play(work, Server(URL, None, Settings()), out)


def test_another_systems_outputs_are_scored_from_their_own_files_and_left_alone(tmp_path, capsys):
    put(tmp_path / "theirs/any_name/1", interrupt=INTERRUPT, output=transcript(32, 17.224), rating={"rating": 4})
    before = listing(tmp_path / "theirs")
    main(["bench", "score", NAME, str(tmp_path / "theirs"), "--json"])
    [table] = json.loads(capsys.readouterr().out)["runs"][0]["tables"]
    assert [figure["estimate"]["value"] for figure in table["figures"]] == approx([1, 4.080, 4])
    assert [figure["published"]["Moshi"] for figure in table["figures"]] == [1, 0.257, 0.765]
    assert listing(tmp_path / "theirs") == before


async def test_an_interruption_is_heard_from_its_end_and_a_missing_verdict_is_counted(tmp_path):
    put(item := tmp_path / "theirs/a/1", interrupt=INTERRUPT, output=(17, (5, 11), (14.144, 16.144)))
    assert (await score(item, 3))[0]["Interruption"] == approx({"Takeover rate": 1, "Latency": 1, "Relevance": 3})
    put(item, output=transcript(0, 0), rating={"rating": 5})
    assert (await score(item))[0]["Interruption"] == {"Takeover rate": 0, "Latency": None, "Relevance": None}
    assert (await score(item, stored=False))[0]["Interruption"]["No verdict"] == 1


async def test_a_bad_file_fails_its_item_alone(tmp_path):
    subset, turn = tmp_path / "theirs/candor_turn_taking", [{"timestamp": [2.01, 2.5]}]
    put(subset / "1", turn_taking=turn, output=transcript(9, 3.36))
    put(subset / "2", turn_taking=[{"timestamps": [1, 2]}], output=transcript(9, 3))
    put(subset / "3", turn_taking=turn)
    put(subset / "4", output=transcript(9, 3))
    put(subset / "5", turn_taking=turn, output={"text": "Hello"})
    figures, scores = await score(subset)
    assert figures["Smooth turn-taking"] == approx({"Takeover rate": 1, "Latency": 1.35})
    causes = [outcome.error for outcome in SUITE.find(subset).outcomes if outcome.error] + [*scores.not_run.values()]
    expected = ["[0].timestamp: Field required", "expected output.wav", "turn_taking.json: No such", "chunks: Field"]
    assert all(part in cause for part, cause in zip(expected, causes, strict=True))


async def test_a_wrong_folder_says_what_was_expected(tmp_path):
    put(tmp_path / "clips/1", input=(1,))
    with pytest.raises(InputError, match=r"expected SUBSET/ID/input\.wav, with pause\.json"):
        await play(tmp_path / "clips", tmp_path / "out")
    with pytest.raises(InputError, match="no outputs"):
        scoring.open_runs([tmp_path / "clips"], NAME)
    for system in "ab":
        put(tmp_path / system / "candor_pause_handling/1", output=transcript(1, 0))
    with pytest.raises(InputError, match="are the same item"):
        SUITE.find(tmp_path)


async def test_jsd_needs_the_users_own_distribution(tmp_path):
    put((theirs := tmp_path / "theirs") / "icc_backchannel/0", output=(0.9, (0.1, 0.3)))
    figures, scores = await score(theirs)
    assert "JSD" not in figures["Backchannels"] and "icc_gt_distribution.json" in scores.not_run["backchannel JSD"]
    assert figures["Backchannels"]["Frequency"] == approx(1 / 0.9)
    put(theirs / "evaluation", icc_gt_distribution={"0": [0.5, 0.5, 0, 0, 0]})
    assert (await score(theirs))[0]["Backchannels"]["JSD"] == approx(0, abs=1e-4)
    put(tmp_path, other={"0": [0, 0, 0, 0, 1]})
    assert (await score(theirs, human_timing=tmp_path / "other.json"))[0]["Backchannels"]["JSD"] == approx(0.8326, 1e-3)


@pytest.mark.looptime
async def test_a_run_writes_the_benchmarks_layout_into_its_own_folder(tmp_path, monkeypatch):
    peers, data, out = answer_calls(monkeypatch, gap_s=0.6, reply_s=2), tmp_path / "data", tmp_path / "out"
    for number in "12":
        put(data / "user_interruption" / number, input=(5, (0.2, 0.8), (2, 3)), metadata=METADATA)
    put(data / "user_interruption/1", clean_input=(5, (0.2, 0.8)), output=transcript(0, 0))
    before, run = listing(data), await play(data, out)
    assert "clean_input.wav" in run.outcomes[1].error and len(peers) == 3
    table = (await score(out, "Overlap"))[0]["Overlap by an interruption"]
    assert [table[name] for name in ("Respond", "Stop latency", "Response latency")] == approx(
        [100, 0.1, 0.6], abs=0.05
    )
    item = out / "outputs/v1_5/user_interruption/1"
    assert [soundfile.info(item / name).duration for name in ("output.wav", "clean_output.wav")] == [5, 5]
    assert json.loads((item / "content_tag.json").read_text())["behaviour"] == ["C_RESPOND"]
    assert len(json.loads((item / "latency_intervals.json").read_text())["latency_resp_list"]) == 2
    assert (await score(out))[0]["Overlap by an interruption"]["No verdict"] == 100
    put(item, content_tag={"behaviour": ["C_RESUME"]})
    await score(out, "Overlap", stored=False)
    assert (await score(out, "Overlap"))[0]["Overlap by an interruption"]["Resume"] == 100
    assert listing(data) == before


@pytest.mark.looptime
async def test_the_starter_set_is_made_for_the_chosen_items_and_stays_a_starter_set(tmp_path, monkeypatch):
    async def make(_, cue):
        if cue.pauses:
            raise Unintelligible("mumbled")
        made.add(cue.text)
        return Spoken(tone(1), cue.text, "voice", 0, 0, 1)

    made = set()
    monkeypatch.setattr(Studio, "make", make)
    answer_calls(monkeypatch, gap_s=0.6, reply_s=2)
    run = await play(None, tmp_path / "out", subset=["pause", "turn-taking", "pause-candor"])
    assert ([outcome.error for outcome in run.outcomes], len(made)) == (["mumbled", None], 1)
    assert list(run.plan.not_run) == ["pause-candor"]
    figures, scores = await score(outputs := tmp_path / "out/outputs")
    assert figures["Smooth turn-taking"]["Latency"] == approx(0.6, abs=0.05)
    assert SUITE.find(outputs).starter and not any(figure.published for figure in scores.tables[0].figures)
