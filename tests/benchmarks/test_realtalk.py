import contextlib
import json
from types import SimpleNamespace

import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from antiphon.audio import Audio
from antiphon.benchmarks import runner
from antiphon.benchmarks.calls import Reply, Rig, Server
from antiphon.benchmarks.calls import server as servers
from antiphon.benchmarks.judges import Verdict
from antiphon.benchmarks.runs import Outcome, Run
from antiphon.benchmarks.scores import exact
from antiphon.benchmarks.suites.realtalk import RealTalk, answers, figures, slices
from antiphon.benchmarks.suites.realtalk.marking import AGAINST, ALONE, SAME
from antiphon.errors import InputError
from antiphon.settings import Settings
from tests.scripted import RATE

CONTEXT = [
    {"text": "我想⁇订票", "roleID": 1, "hdTimeStart": "0.5", "hdTimeEnd": "1"},
    {"text": "去哪里", "roleID": 2, "hdTimeStart": 1.5, "hdTimeEnd": 2},
    {"text": "等一下", "roleID": 1, "hdTimeStart": 2, "hdTimeEnd": 2.25},
]


def entry(following=None, **changes):
    now = {"文本content": "北京✎不对上海", "roleID": 1, "hdTimeStart": "3", "hdTimeEnd": "3.75", "context": CONTEXT}
    now |= {"槽值字典": {"城市": ["上海"], "日期": ["周一", "周二"]}, "choices": "['订票', '退票']"} | changes
    return {"audio_file": "Spoken3MC/wavs/a.wav", "text": "订票", "original_data": now, "next": following or {}}


def release(folder, *entries):
    (subset := folder / "subset_json/multi_domain_colloquial").mkdir(parents=True)
    (subset / "test.json").write_text(json.dumps(entries))
    (wavs := folder / "Spoken3MC/download/wavs").mkdir(parents=True)
    soundfile.write(wavs / "a.wav", Audio.silence(4, 16000).samples, 16000)
    return folder


def manifest(folder, *rows):
    (folder / "manifest.jsonl").write_text("\n".join(json.dumps({"file": "a.wav"} | row) for row in rows))
    return folder


class Desk(Rig):
    """Keeps what each call was given, with the length of a clip in place of its sound."""

    def __init__(self, item, reply):
        super().__init__(None, item, None)
        self.given, self._reply = [], reply

    @contextlib.asynccontextmanager
    async def talk(self, instructions, **wishes):
        self.given.append(given := [])
        self.wishes = wishes

        async def remember(role, content):
            given.append((role, content if isinstance(content, str) else content.seconds))

        async def ask(audio=None, text=""):
            given.append((audio and audio.seconds, text))
            return Reply(self._reply, Audio.silence(0, RATE), "", None)

        yield SimpleNamespace(remember=remember, ask=ask)


class Marker:
    def __init__(self, verdict):
        self.verdict, self.asked = verdict, []

    async def ask(self, task, material, allowed, **_):
        self.asked.append((task, material))
        value = self.verdict(task, material)
        return Verdict("unparsable" if value is None else "answered", value, "", {value: 1})


async def played(data, reply="意图是：退票", **options):
    suite, desks = RealTalk(Settings(), options), {}
    async with suite.prepared():
        for item in (await suite.load(data)).items:
            await suite.play(item, desks.setdefault(item.group.partition(" ")[2], Desk(item, reply)))
    return desks


async def scored(data, results, judge=None, **options):
    suite = RealTalk(Settings(), options)
    items = (await suite.load(data)).items
    outcomes = [
        Outcome(id=item.id, facts=item.facts, result={"heard": "", "slots": {}} | result)
        for item, result in zip(items, results, strict=True)
    ]
    scores = await suite.score(Run(data, outcomes), [judge])
    return scores, {(table.title, figure.name): figure for table in scores.tables for figure in table.figures}


async def test_each_input_gives_the_recorded_history_in_its_own_way(tmp_path):
    desks = await played(release(tmp_path, entry()), history=[0, 2])
    asked, last = ("assistant", "去哪里"), (0.75, "")
    assert desks["chat speech"].given == [[("user", 0.5), asked, ("user", 0.25), last]]
    assert desks["chat cross-modal"].given == [[("user", 0.5), asked, ("user", "等一下"), last]]
    assert desks["chat text"].given == [[("user", "我想订票"), asked, ("user", "等一下"), (None, "北京不对上海")]]
    assert desks["chat speech history 0"].given == [[last]]
    intent, city, day = desks["intent speech"].given
    assert intent[0] == city[0] == ("user", 2.25) and desks["intent speech history 2"].given[0][0] == ("user", 0.75)
    assert "订票、退票" in intent[1][1] and "城市" in city[1][1] and "退票" in day[1][1] and "订票" not in day[1][1]
    assert desks["intent text"].given[0][0] == ("user", "用户：我想订票\n客服：去哪里\n用户：等一下")
    assert desks["intent text"].wishes == {"spoken": False, "max_tokens": 256, "language": "zh"}


async def test_chat_takes_a_users_turn_that_no_user_follows(tmp_path):
    user, assistant = ({"text": "好", "roleID": role} for role in (1, 2))
    data = release(tmp_path, entry(), entry(user), entry(assistant), entry(roleID=2))
    dataset = await RealTalk(Settings(), {"task": ["chat"], "input": ["text"]}).load(data)
    assert [item.id for item in dataset.items] == ["MD-Col-1 chat text", "MD-Col-3 chat text"]
    assert list(dataset.not_run) == ["MD-Sys", "SD-Col", "SD-Sys"]


@pytest.mark.parametrize(
    ("reply", "intent"),
    [
        ("意图是：“订票” (booking)。", "订票"),
        ("应该是改签订票", "改签订票"),
        ("订票或者退票", None),
        ("The intent is: **Book a table**.", "book a table"),
        ("The intent is: eat out", "eat out"),
        ("They want to book a table!", "book a table"),
        ("They book a tablet", None),
        ("", None),
    ],
)
def test_an_intent_is_read(reply, intent):
    assert answers.read_intent(reply, ["订票", "退票", "改签订票", "book a table"]) == intent


def test_values_are_split_as_their_language_needs():
    assert answers.read_values("日期是：[周一，周二 周一、周三。]", "日期", "zh") == {"周一", "周二", "周三"}
    assert answers.read_values('City is: New York; "Rome".', "city", "en") == {"new york", "rome"}
    assert answers.read_values('The slot "city" in "go there" is "Rome".', "city", "en") == {"rome"}
    assert answers.read_values("I cannot say.", "city", "en") is None


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.sets(st.text("北京上海12", min_size=1)), st.text("城市(.*", min_size=1))
def test_values_in_the_form_asked_for_are_read_back(values, slot):
    assert answers.read_values(f"{slot}是：[{','.join(values)}]", slot, "zh") == values


async def test_f1_is_a_mean_over_slots_and_the_stand_in_is_never_called_panda(tmp_path):
    data = release(tmp_path, entry(), entry(), entry(槽值字典={}), entry(槽值字典={"城市": ["上海"]}))
    results = [
        {"text": "意图是：订票", "slots": {"城市": "[上海]", "日期": "[周二,周一]"}},
        {"text": "意图是：买票", "slots": {"城市": "[上海]", "日期": "[周一]"}},
        {"text": "意图是：退票"},
        {"text": "", "slots": {"城市": ""}},
    ]
    judge = Marker(lambda *_: "Yes")
    scores, found = await scored(data, results, judge, task=["intent"], input=["speech"])
    cells = [figure for (title, _), figure in found.items() if title == "Intent and slots, speech"]
    assert [cell.estimate.value for cell in cells] == approx([25, 200 / 3, 100 * (3 + 2 / 3) / 5, 100 / 3])
    assert cells[0].published["Qwen2-Audio"] == 24.76 and not cells[1].published
    assert judge.asked == [(SAME, {"label": "订票", "answer": "买票"})]
    assert found["Answers that could not be marked", "Intent not readable"].estimate.value == 25
    assert "PANDA" in scores.not_run and not any("PANDA" in name for _, name in found)


async def test_chat_is_the_sum_of_two_verdicts_and_none_is_dropped(tmp_path):
    data = release(tmp_path, entry({"text": "好↻的", "roleID": 2}), entry(), entry(), entry())
    judge = Marker(lambda task, material: None if material["reply"] == "?" else {ALONE: 4, AGAINST: 3}[task])
    results = [{"text": text} for text in ("行", "行", "", "?")]
    _, found = await scored(data, results, judge, task=["chat"], input=["speech"])
    assert found["Chat, speech", "MD-Col: Chat score"].estimate.value == (7 + 8 + 2 + 0) / 4
    assert [material["reference"] for task, material in judge.asked if task == AGAINST] == ["好的"]
    assert found["Answers that could not be marked", "Chat unanswered"].estimate.value == 25
    assert found["Answers that could not be marked", "Verdict missing, counted as 0"].estimate.value == approx(100 / 3)


async def test_slices_get_the_papers_tests(tmp_path):
    ages, speech, mixed = [21, 24, 25, 34, 45, 54], [5, 4, 3, 3, 1, 2], [4, 2, 3, 1, 2, 1]
    rows = [{"text": "so ⁇" if age < 30 else "so", "age": age, "region": "NS"[age % 2]} for age in ages]
    judge, results = Marker(lambda _, material: int(material["reply"])), [{"text": str(x)} for x in speech + mixed]
    _, found = await scored(manifest(tmp_path, *rows), results, judge, task=["chat"], input=["speech", "cross-modal"])
    value = {name.removeprefix("Chat score"): figure.estimate.value for (_, name), figure in found.items()}
    assert value[", speech less cross-modal: paired t"] == approx(stats.ttest_rel(speech, mixed).statistic)
    assert value[", speech less cross-modal: Wilcoxon W"] == stats.wilcoxon(speech, mixed).statistic
    assert found["By age", "Chat score: Kruskal-Wallis H"].estimate.value == approx(
        stats.kruskal([5, 4], [3, 3], [1, 2]).statistic
    )
    assert (value[", 21-24"], value[", 21-24: Mann-Whitney U"], value[", N"]) == (9, 8, 6)
    assert (value[", hesitation"], value[", Col less Sys"]) == (8, 4)
    assert not any(figure.published for figure in found.values())


def test_the_average_and_the_spread_are_the_papers():
    def cells(*values):
        return [exact("", value, n) for n, value in enumerate(values, 1)]

    row = cells(53.56, 53.56, 45.9, 26.09, 54.83, 54.83, 48.81, 31.99)
    row += cells(59.75, 59.75, 38.55, 20.68, 62.44, 62.44, 45.17, 28.52)
    assert figures.average(row, "").estimate.value == approx(46.68, abs=0.005)
    assert figures.average(cells(8.92, 9.12, 8.84, 9.12), "").estimate.value == approx(9)
    assert slices.spread("", cells(46.56, 51.76, 39.43, 42.52)).estimate.value == approx(5.33, abs=0.005)


async def test_the_starter_set_fills_every_subset_and_a_limit_keeps_its_pairs():
    suite, groups = RealTalk(Settings(), {"history": [1]}, limit=2), {}
    for item in suite.choose((await suite.load(None)).items):
        groups.setdefault(item.group, []).append(item.facts["utterance"]["id"])
    assert len(groups) == 4 * 7 and len(set(map(tuple, groups.values()))) == 4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda folder: folder, "expected the release's subset_json, or manifest.jsonl"),
        (lambda folder: release(folder, entry(choices="print(1)")), r"\[0\].original_data.choices"),
        (lambda folder: release(folder, entry(), entry(hdTimeEnd="soon")), r"\[1\].original_data.hdTimeEnd"),
        (lambda folder: release(folder, entry()), "--age-field: no item has 'years'"),
        (lambda folder: manifest(folder, {"text": "a", "intent": "x", "choices": ["y"]}), "not among the choices"),
        (lambda folder: manifest(folder, {"text": "a", "dialogue": 1}, {"text": "b"}), "line 2: dialogue is empty"),
    ],
)
async def test_wrong_data_says_what_was_expected(tmp_path, make, message):
    with pytest.raises(InputError, match=message):
        await RealTalk(Settings(), {"age_field": "years"}).load(make(tmp_path))


async def test_a_run_against_a_server_fails_a_bad_clip_alone(start, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "SETTLE_S", 0.1)
    running = await start()
    running.engines.llm.answer = lambda text: "The intent is: travel"
    soundfile.write(tmp_path / "a.wav", running.engines.asr.speech("Rome"), RATE)
    data = manifest(tmp_path, {"text": "Rome", "intent": "travel"}, {"text": "Oslo", "intent": "stay", "start": 9})
    suite = RealTalk(Settings(), {"task": ["intent"], "input": ["speech"]})
    work = await runner.load("realtalk", suite, data)
    run = await runner.play(work, Server(running.url, None, Settings()), tmp_path / "out")
    assert run.outcomes[0].result["heard"] == "Rome" and "has nothing from 9" in run.outcomes[1].error
    assert (await suite.score(run, [])).tables[0].figures[0].estimate.value == 100
