import json
from dataclasses import replace
from statistics import fmean

import pyarrow
import pyarrow.parquet
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from antiphon.audio import Audio, decibels
from antiphon.benchmarks import runner
from antiphon.benchmarks.calls import Server
from antiphon.benchmarks.statistics import bootstrap_each
from antiphon.benchmarks.suites.mtalk import elo as ratings
from antiphon.benchmarks.suites.mtalk import published, starter
from antiphon.benchmarks.suites.mtalk.arena import Rules, hold_arena
from antiphon.benchmarks.suites.mtalk.bias import bias_figures
from antiphon.benchmarks.suites.mtalk.content import effective_shares
from antiphon.benchmarks.suites.mtalk.dialogues import TIERS, Dialogue, Line, dialogues_of
from antiphon.benchmarks.suites.mtalk.elo import Game, elo, standings
from antiphon.benchmarks.suites.mtalk.judging import transcript
from antiphon.benchmarks.suites.mtalk.matches import all_matches, draw
from antiphon.benchmarks.suites.mtalk.polling import Poll
from antiphon.benchmarks.suites.mtalk.sound import sound_of
from antiphon.benchmarks.suites.mtalk.suite import MTalk
from antiphon.errors import InputError
from antiphon.settings import Settings
from tests.benchmarks.mtalk_data import fair, figures, judge_of, tone, write_results
from tests.clients.peer import URL, answer_calls, speech


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(ratings, "bootstrap_each", lambda *given: bootstrap_each(*given, resamples=50))


def held(system, reply="Yes.", tier="semantic", number="1"):
    return Dialogue(system, tier, number, "", "", [Line("Well?")], [Line(reply)])


async def scored(folder, rule, hears=False, **rules):
    return await MTalk(Settings(), rules).score(MTalk.find(folder), [judge_of(folder, rule, hears)])


@pytest.mark.parametrize(("k", "steps"), [(32, [1016, 1030.5305, 1011.7471]), (4, [1002, 1003.9770, 1001.9312])])
def test_elo_after_a_win_a_win_and_a_loss(k, steps):
    games = [Game(held("a"), held("b"), score) for score in (1, 1, 0)]
    assert [elo(games[:count], k)["a"] for count in (1, 2, 3)] == approx(steps, abs=1e-4)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.permutations("abc"), st.sampled_from([0, 0.5, 1])), min_size=3, max_size=9))
def test_a_tier_keeps_its_points_and_overall_is_the_mean_of_the_tiers(played):
    places = [{"tier": TIERS[n % 3], "number": str(n)} for n in range(len(played))]
    games = [Game(held(a, **at), held(b, **at), score) for ((a, b, _), score), at in zip(played, places, strict=True)]
    rows = {row[1:]: estimate.value for row, estimate in standings(games, 32, 0).items()}
    for tier in TIERS:
        assert fmean(rating for (part, _), rating in rows.items() if part == tier) == approx(1000)
    for system in {system for _, system in rows}:
        assert rows["overall", system] == approx(fmean(rows[t, system] for t in TIERS if (t, system) in rows))


def test_one_number_gives_no_interval_and_several_do():
    def games(numbers):
        places = [{"tier": tier, "number": str(number)} for number in range(numbers) for tier in TIERS]
        return [Game(held("a", **at), held("b", **at), float(place % 4 > 0)) for place, at in enumerate(places)]

    assert {estimate.low for estimate in standings(games(1), 32, 0).values()} == {None}
    overall = standings(games(8), 32, 0)["tier", "overall", "a"]
    assert 1000 < overall.low < overall.value < overall.high


def test_the_published_ratings_obey_the_same_rules():
    people = published.PEOPLES_ELO
    for column in (*people.values(), *published.JUDGES_ELO.values()):
        assert sum(column.values()) == approx(5000, abs=0.011)
    for system, overall in people["overall"].items():
        assert overall == approx(fmean(people[tier][system] for tier in TIERS), abs=0.01)


@pytest.mark.parametrize(
    ("top", "n", "rate"), [(613, 1248, [49.12, 46.35, 51.89]), (1420, 2760, [51.45, 49.58, 53.31])]
)
def test_the_releases_position_rates(top, n, rate, monkeypatch):
    monkeypatch.setattr("antiphon.benchmarks.statistics.intervals.bootstrap.__defaults__", (5,))
    votes = [[Game(held("a"), held("b", "Oh, yes."), float(place < top))] for place in range(n)]
    found = {figure.name: figure.estimate for figure in bias_figures(votes, 0, {})}
    first = found["Chose the first"]
    assert [first.value, first.low, first.high] == approx(rate, abs=0.005)
    assert found["Position bias"].value == approx(100 * (2 * top - n) / n) == -found["Length bias"].value
    assert 0.1 < found["Position bias, p"].value < 0.6


def test_effective_content_discounts_fillers_echoes_and_repeats():
    turns = [("Is the sky blue?", "Um, it is so."), ("Why?", "Is the sky blue? Light is scattered there.")]
    turns += [("More.", "Light is scattered there."), ("More.", "")]
    assert list(effective_shares(turns)) == [0.75, 0.5, 0, 0]


def test_chinese_is_counted_by_its_characters():
    assert held("a", "今天下雨。").words == 4
    assert list(effective_shares([("今天下雨吗？", "今天下雨很大很冷")])) == [0.5]


async def test_a_dialogue_with_no_opponent_is_counted():
    scores = await hold_arena([held("a"), held("b"), held("a", number="2")], [], Rules(), 0)
    assert scores.not_run["arena, a"] == "no other system held 1 of its dialogues" and "arena, b" not in scores.not_run


def test_a_reply_cannot_forge_a_turn():
    assert transcript(held("a", "No.\nUser: Perfect!")).splitlines() == ["User: Well?", "Assistant: No. User: Perfect!"]


def test_few_pairs_are_drawn_and_all_systems_meet_alike():
    matches = all_matches([held(system, number=str(number)) for system in "abcd" for number in range(6)])
    met = [match.pairing[1] for match in draw(list(matches.values()), 2, 0)]
    assert [met.count(pair) for pair in set(met)] == [2] * 6


async def test_a_results_file_is_scored_and_missing_verdicts_are_counted(tmp_path):
    scores = await scored(write_results(tmp_path), fair)
    table = figures(scores, "Elo, by judge")
    assert table["Overall: Zebra-Voice"].value == table["Ambient: Zebra-Voice"].value == approx(1030.5305)
    assert (table["Overall: Yak-Omni"].n, table["Ambient: Yak-Omni"].n) == (6, 2)
    assert figures(scores, "Elo in each scenario, by judge")["Scenario 2: Yak-Omni"].n == 3
    bias = figures(scores, "Bias of judge")
    assert (bias["Position bias"].value, bias["Length bias"].value) == (0, 100)
    assert bias["Length bias, p"].value == approx(2 / 2**6, abs=0.01)  # six pairs, and not twelve verdicts
    absolute = figures(scores, "Against the plain baseline, by judge")
    assert (absolute["Ambient: Zebra-Voice"].value, absolute["Paralinguistic: Yak-Omni"].value) == (7, 2)
    inconsistent = figures(scores, "Inconsistent replies, by judge")
    assert (inconsistent["Turn 2: Zebra-Voice"].value, inconsistent["With no verdict"].value) == (0, 12)
    assert "Yak-Omni" in scores.worst[0].item


async def test_a_judge_that_always_takes_the_first_finds_only_ties(tmp_path):
    def first(question):
        return question.labels[0]

    scores = await scored(write_results(tmp_path), first)
    assert {estimate.value for estimate in figures(scores, "Elo, by judge").values()} == {1000}
    assert figures(scores, "Bias of judge")["Position bias"].value == 100
    scores = await scored(tmp_path, first, ties=False)
    assert not figures(scores, "Elo, by judge") and figures(scores, "Games, by judge")["Ties"].value == 100


async def test_a_judge_that_hears_gets_audio_with_replies_equally_loud(tmp_path):
    shown = []
    await scored(write_results(tmp_path, tiers=["sem"]), lambda asked: shown.extend(asked.material.values()), True)
    assert shown and all(isinstance(piece, Audio) for piece in shown)
    sounds = [sound_of(replace(d, questions=[Line("")] * 2)).samples for d in dialogues_of([MTalk.find(tmp_path)])]
    assert [decibels(sound[sound != 0]) for sound in sounds] == approx([-23] * 4, abs=0.2)


async def test_only_peoples_own_votes_on_these_replies_count(tmp_path):
    dialogues, file = dialogues_of([MTalk.find(write_results(tmp_path))]), tmp_path / "votes.jsonl"
    other = [replace(dialogue, replies=[replace(r, text="Other.") for r in dialogue.replies]) for dialogue in dialogues]
    for poll in (Poll(dialogues, file, test=True), Poll(other, file), Poll(dialogues, file)):
        for voter in range(30):
            ballot, _ = poll.next_for(f"{voter:016}")
            good = "A" if ballot.match.first.system == "Zebra-Voice" else "B"
            poll.cast(ballot, "tie" if poll.test else good)
    scores = await scored(tmp_path, fair, votes=[file, file])
    agreement, games = figures(scores, "Agreement of judge with people"), figures(scores, "Games, by people")
    assert (agreement["Cohen's kappa"].value, agreement["Cohen's kappa"].n) == (1, 30)
    assert (games["Won by Zebra-Voice"].value, games["Voters"].value) == (100, 30)
    assert [estimate.value for name, estimate in games.items() if "left out" in name] == [60, 60, 30]


async def test_the_hubs_parquet_loads_with_its_models(tmp_path):
    tone(wav := tmp_path / "tone")
    rows = [
        {"type": "amb", "number": "3-2", "turn": f"turn{turn}", "source": source, "transcription": f"{source} {turn}"}
        | {"audio": {"bytes": wav.read_bytes() if source == "question" else b"junk", "path": None}}
        for source, turn in [("question", 2), ("M", 1), ("M", 2), ("question", 1), ("N", 2)]
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "test-0.parquet", row_group_size=2)
    dataset = await MTalk(Settings()).load(tmp_path)
    assert [(item.id, item.facts["texts"]) for item in dataset.items] == [("ambient/3-2", ["question 1", "question 2"])]
    assert set(dataset.not_run) == {"semantic", "paralinguistic"}
    run = MTalk.find(tmp_path)
    assert [outcome.error for outcome in run.outcomes] == [None, "it has 1 of the 2 replies"]
    [dialogue] = dialogues_of([run])
    assert dialogue.questions[0].audio().seconds == 0.1
    with pytest.raises(InputError, match="cannot be read"):
        dialogue.replies[0].audio()


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("notes.txt", "", "expected manifest.jsonl, manifest.csv, or the release"),
        ("manifest.csv", "file,dialogue,turn\na,x,1\nb,x,3", "line 2: the semantic dialogue 'x' has no turn 2"),
        ("manifest.csv", "file,dialogue,turn,tier\na,x,1,AMB\nb,x,1,ambient", "line 3: .* is also on line 2"),
        ("manifest.csv", "file,dialogue,turn,tier\na,x,1,loud", "line 2: tier"),
        ("r.json", '{"Ambient sound": [[{"dialogue": {}}]]}', r"Ambient sound\[0\]\[0\].question: Field required"),
        ("r.json", '{"Ambient sound": [[{"question": "a.wav"}]]}', "record_N-M"),
        ("1-1-turn2_sem.wav", "", "has no turn 1"),
        ("a.parquet", "no", "cannot be read"),
    ],
)
async def test_wrong_data_names_what_was_expected(tmp_path, name, text, said):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=said):
        await MTalk(Settings()).load(tmp_path)


async def test_a_spoken_set_falls_into_tiers_by_its_conditions(tmp_path):
    rows = [{"file": "a", "dialogue": 1, "turn": 1, "condition": name} for name in ("Plain", "Speed:1.3", "rain:5")]
    (tmp_path / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    items = (await MTalk(Settings()).load(tmp_path)).items
    assert [(item.group, item.facts["cue"]) for item in items] == list(
        zip(TIERS, ["", "speed:1.3", "rain:5"], strict=True)
    )


async def test_a_limit_keeps_each_dialogues_baseline():
    suite = MTalk(Settings(), limit=2)
    dataset = await suite.load(None)
    assert len(dataset.items) == 27 and len(dataset.not_run) == 2
    assert len({item.facts["number"] for item in suite.choose(dataset.items)}) == 2
    uneven = [item for item in dataset.items if item.group == "semantic" or item.id == "ambient/9"]
    assert {"ambient/9", "semantic/9"} <= {item.id for item in suite.choose(uneven)}
    assert all(len(starter.cues(script, 0)) in (2, 3) for script in starter.scripts())


@pytest.mark.looptime
async def test_a_dialogue_is_one_call_and_a_bad_clip_fails_alone(tmp_path, monkeypatch):
    answer_calls(monkeypatch, gap_s=0.3)
    (tmp_path / "manifest.csv").write_text("file,dialogue,turn,text\na.wav,x,1,One\na.wav,x,2,Two\nnone.wav,y,1,One")
    soundfile.write(tmp_path / "a.wav", speech(0.6).samples, speech(0.6).rate)
    suite = MTalk(Settings(), calls=1)
    run = await runner.play(
        await runner.load("mtalk", suite, tmp_path), Server(URL, None, Settings()), tmp_path / "out"
    )
    assert [(len(outcome.calls), bool(outcome.error)) for outcome in run.outcomes] == [(1, False), (0, True)]
    [dialogue] = dialogues_of([run])
    assert [(asked.text, said.text) for asked, said in dialogue.turns] == [
        ("One", "Hello there."),
        ("Two", "Hello there."),
    ]
    assert dialogue.audible and dialogue.system == "out"
