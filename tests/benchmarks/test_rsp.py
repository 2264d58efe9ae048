import pytest
from pytest import approx

from antiphon.benchmarks.suites.rsp import Rsp, figures, paper
from antiphon.benchmarks.suites.rsp.judging import plain_choice
from antiphon.benchmarks.suites.rsp.manifest import read
from antiphon.benchmarks.synth.spoken_set import make_set, read_texts
from antiphon.errors import InputError
from antiphon.settings import Settings
from tests.benchmarks.one_turn import judge, manifest, said, values
from tests.studio import scripted_studio


@pytest.fixture
def judges(tmp_path):
    """A reply holds the verdict of each: "4|5". A question mark is unparsable."""

    def reading(place):
        return lambda question: question.material["reply"].split("|")[place].strip("?") or None

    return [judge(tmp_path, reading(place), name) for place, name in enumerate("ab")]


@pytest.mark.parametrize("system", paper.RESULTS)
def test_the_average_is_unweighted_and_needs_every_set(system):
    sets = dict(zip(paper.SETS, paper.RESULTS[system], strict=True))
    assert figures.overall(sets)[0].estimate.value == approx(paper.AVERAGES[system], abs=0.05)
    assert not figures.overall({name: value for name, value in sets.items() if not name.endswith("zh")})


@pytest.mark.parametrize(
    ("formula", "points", "printed"), [("times-20", 55, "20 × score"), ("from-zero", 43.75, "25 × (score − 1)")]
)
async def test_the_judges_are_averaged_by_the_formula_that_is_printed(judges, formula, points, printed):
    turns = [said("caa-en", n, reply) for n, reply in enumerate(["4|5", "?|3", "", "2|3", "?|?"])]
    scores = await figures.scores(turns, judges, formula, 0)
    assert values(scores, "Sets") == {"caa-en": (points, 4)} and printed in scores.tables[0].note
    assert values(scores, "Agreement of the judges")["Distance between the scores"] == (1, 2)
    counts = values(scores, "Items")
    assert (counts["No reply"], counts["No verdict from any judge"]) == ((1, 5), (1, 5))


async def test_no_choice_is_wrong_and_a_disagreement_is_counted(judges):
    replies = ["Yes, it was.", "No.", "Yes|Yes", "Yes|None", "None|None", ""]
    turns = [said("nir-humor", n, reply, reference="Yes") for n, reply in enumerate(replies)]
    scores = await figures.scores(turns, judges, "times-20", 0)
    assert values(scores, "Sets")["nir-humor"] == (approx(100 * 2.5 / 6), 6)
    assert values(scores, "Agreement of the judges")["Disagreements on the choice"] == (1, 3)
    assert values(scores, "Items")["Choices read by rule"] == (2, 5)


@pytest.mark.parametrize(
    ("reply", "task", "choice"),
    [
        ("**Option 2**: the teacher.", "pd", "Option 2"),
        ("选项一。", "pd", "Option 1"),
        ("Option 1: no. Option 2 fits.", "pd", None),
        ("Option 1 is wrong.", "pd", None),
        ("No, I know that it is not.", "nir", "No"),
        ("No idea.", "nir", None),
        ("Yes, and no.", "nir", None),
    ],
)
def test_only_a_plain_choice_is_read_by_rule(reply, task, choice):
    assert plain_choice(reply, paper.LABELS[task]) == choice


async def test_the_ablation_pairs_each_clip_with_its_question_alone(judges):
    turns = [said("plain-en", n, reply) for n, reply in enumerate(["5|5", "4|4", "1|1"])]
    turns += [said("dat-en", n, reply, ignore="Feed the dog.") for n, reply in [(0, "2|2"), (1, "3|3"), (9, "5|5")]]
    scores = await figures.scores(turns, judges, "times-20", 0)
    assert values(scores, "Ablation") == {
        "dat-en, question alone": (90, 2),
        "dat-en, with the other speech": (50, 2),
        "dat-en, loss": (40, 2),
    }
    assert list(values(scores, "Sets")) == ["dat-en"]


async def test_every_set_of_the_starter_is_run_or_explained():
    dataset = await Rsp(Settings()).load(None)
    assert {item.group for item in dataset.items} == {"plain-en", "caa-en", "dat-en", "arr-en", "nir-humor"}
    assert set(paper.SETS) - set(dataset.not_run) == {"caa-en", "dat-en", "arr-en", "nir-humor"}


async def test_a_synthesised_set_loads(tmp_path):
    (tmp_path / "texts.csv").write_text("text,interferer,aside\nwho is king,shut it,feed him")
    conditions = ["plain", "interferer:0.3", "aside", "spelled"]
    await make_set(
        scripted_studio(tmp_path)[0], read_texts(tmp_path / "texts.csv"), conditions, tmp_path / "s", None, 0
    )
    assert [(item.id, item.facts["ignore"], item.facts["spell"]) for item in read(tmp_path / "s").items] == [
        ("plain-en/0001", "", ""),
        ("caa-en/0001", "shut it", ""),
        ("dat-en/0001", "feed him", ""),
        ("arr-en/0001", "", "king"),
    ]


def test_labels_and_languages_are_read(tmp_path):
    rows = [{"condition": "PD-pause", "answer": 2}, {"condition": "nir-sarca", "answer": "YES"}]
    items = read(manifest(tmp_path, *(row | {"file": "a.wav"} for row in rows))).items
    assert [(item.facts["reference"], item.facts["language"]) for item in items] == [("Option 2", "zh"), ("Yes", "en")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"condition": "caa"}, "no set is called 'caa'"),
        ({"condition": "dat-en", "text": "Hi"}, "needs the field ignore"),
        ({"condition": "arr-en"}, "needs the field spell"),
        ({"condition": "pd-stress", "answer": "yes"}, "expected Option 1 or Option 2"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        read(manifest(tmp_path, row | {"file": "a.wav"}))
