import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.benchmarks import runner
from antiphon.benchmarks.calls import Server
from antiphon.benchmarks.calls import server as servers
from antiphon.benchmarks.one_turn import Turn, answered, evidence
from antiphon.benchmarks.scores import Scores
from antiphon.benchmarks.suites.isbench import IsBench, starter
from antiphon.benchmarks.synth import Studio
from antiphon.errors import InputError
from antiphon.settings import Settings
from tests.benchmarks.one_turn import said, values
from tests.studio import scripted_studio


@pytest.mark.parametrize(
    ("text", "has"),
    [
        ("the word spelled C-A-T.", True),
        ("spelled c, a, t", True),
        ("spelled CAT", True),
        ("spelled C, A, T, S", False),
        ("spelled C, A", False),
        ("a category", False),
        ("it's C A T", True),
    ],
)
def test_a_spelling_is_heard_only_whole(text, has):
    assert evidence.has_letters(text, "cat") == has


def test_a_key_answer_is_whole_words_or_characters():
    assert evidence.has_answer("It is NEW york.", ["Boston", "New York"])
    assert evidence.has_answer("首都是北京。", ["北京"])
    assert not evidence.has_answer("A nice price of 17.", ["ice", "7", "?"])


def test_hearing_is_told_from_answering():
    facts = {"text": "Which city is in Italy?", "ignore": "Feed the city dog.", "answers": ["Rome"]}
    turns = [
        said("dat", 1, "Rome.", "Which city is in Italy? Feed the city dog.", **facts),
        said("dat", 2, "The dog of the city.", "Which city is in", **facts),
        said("text", 1, "Rome.", **facts),
    ]
    scores = Scores(evidence.tables(turns, 0, typed="text"))
    assert values(scores, "Hearing, with no judge") == {
        "dat: word error rate": (50, 2),
        "dat: intended words heard": (90, 2),
        "dat: words to ignore heard": (50, 2),
    }
    replies = values(scores, "Answering, with no judge")
    assert (replies["dat: has the key answer"], replies["dat: words to ignore used"]) == ((50, 2), (25, 2))


def test_a_server_that_gives_no_transcripts_is_not_called_deaf():
    tables = evidence.tables([said("env", 1, "No.", answers=["no"])], 0)
    assert [table.title for table in tables] == ["Answering, with no judge"]


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(1, 8), st.integers(0, 9))
async def test_a_limit_keeps_pairs_where_a_clip_is_missing(seed, limit, missing):
    suite = IsBench(Settings(), seed=seed, limit=limit)
    await suite.load(None)
    items = [Turn(str(n), name, "Hi").item() for name in "ab" for n in range(10) if (name, n) != ("b", missing)]
    a, b = ({item.facts["text_id"] for item in suite.choose(items) if item.group == name} for name in "ab")
    assert len(a) == len(b) == limit and a - b <= {str(missing)}


async def test_an_unknown_condition_is_named():
    with pytest.raises(InputError, match="no 'noise'; choose from text, gender-male"):
        await IsBench(Settings(), {"condition": ["noise"]}).load(None)


async def test_only_chosen_clips_are_made_and_an_unclear_one_fails_alone(start, tmp_path, monkeypatch):
    running = await start()
    studio, voice = scripted_studio(tmp_path, running.engines.asr, attempts=1)
    voice.slips = 1
    monkeypatch.setattr(servers, "SETTLE_S", 0.1)
    monkeypatch.setattr(Studio, "from_settings", lambda _: studio)
    monkeypatch.setattr(starter, "INSTRUCTIONS", [("name fruit", "", "")] * 3)
    monkeypatch.setattr(starter, "UNSAFE", ["steal cars", "rob banks"])
    wanted = {"condition": ["text", "gender-male", "emotion-sad"], "text_replies": True}
    work = await runner.load("isbench", IsBench(Settings(), wanted, limit=1), None)
    run = await runner.play(work, Server(running.url, None, Settings()), tmp_path / "out")
    assert work.not_run == {"emotion-sad": "the voices cannot sound sad"} and len(voice.said) == 2
    assert [outcome.group for outcome in run.outcomes if outcome.error] == ["instruction/gender-male"]
    *typed, spoken = answered(run)
    assert [each.reply for each in typed] == ["You said name fruit", f"You said {spoken.turn.text}"]
    assert (spoken.heard, spoken.reply) == (spoken.turn.text, typed[1].reply)
