import re
from types import SimpleNamespace

from antiphon.benchmarks.judges import Tally
from antiphon.benchmarks.report import Judged, Report, Section, as_html, as_text, section_of
from antiphon.benchmarks.runs import Call, Outcome, Run
from antiphon.benchmarks.scores import Figure, Scores, Table, exact
from antiphon.benchmarks.statistics import Estimate


def report_of(*tables):
    return Report("toy", [Section("run", Scores(tables), starter=False)])


def test_a_plot_spans_its_intervals_and_their_origin():
    def bar(origin):
        page = as_html(report_of(Table("Elo", [Figure("a", Estimate(1075, 1050, 1100, 9), origin=origin)])))
        return tuple(map(float, re.search(r'<line x1="(.*?)%" x2="(.*?)%"', page).groups()))

    assert (bar(1000), bar(0)) == ((50, 97), (92.73, 97))


def test_a_paper_is_cited_only_beside_its_figures():
    assert "the paper" not in as_text(report_of(Table("Counts", [exact("a", 1, 1)], source="the paper")))


def test_missing_verdicts_are_a_warning():
    judges = [Judged(name, tally, SimpleNamespace()) for name, tally in [("a", Tally(9, 0, 1, 2)), ("b", Tally(9))]]
    [warning] = Report("toy", [Section("run", Scores(), starter=False, judges=judges)]).warnings
    assert "a gave no verdict on 3 of 9 questions (2 failed, 1 unparsable)" in warning


def test_replies_in_text_are_said_to_have_no_turn_taking(tmp_path):
    call = Call(recording="", lag_ms=0, gaps_ms=[], text_gaps_ms=[90], answered=[True], per_minute={}, percent={})
    scores = section_of(Run(tmp_path, [Outcome(id="a", calls=[call])]), Scores(), 0).scores
    assert ([table.title for table in scores.tables], list(scores.not_run)) == (
        ["Reply gap, all calls"],
        ["Turn-taking"],
    )
